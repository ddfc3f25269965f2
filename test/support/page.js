import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { CHROMIUM } from "./browser.js";

/** For `describeWith`. */
export const NEEDS_CHROMIUM = { Chromium: CHROMIUM };

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** A service on loopback for a whole file, which answers with `reply(body)` as JSON. */
export async function startService(reply) {
  const server = createServer(async (request, response) =>
    response.end(JSON.stringify(reply(await json(request)))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** With a finger on a phone, and with the mouse on a desktop. */
export async function press(target, options) {
  const hasTouch = await target.page().evaluate(() => navigator.maxTouchPoints > 0);
  await target[hasTouch ? "tap" : "click"](options);
}

export const openTab = (page, name) => press(page.getByRole("tab", { name }));

/** Waits until the element's text holds `text`, or matches it. */
export const shows = (target, text) => expect.poll(() => target.innerText()).toMatch(text);

/** The card that waits with this text. It stays the same card once it has finished. */
export async function cardWith(page, text) {
  const found = page.locator(".card:not(.finished)", { hasText: text }).last();
  const mark = await found.evaluate((card) => {
    card.dataset.mark ??= Math.random();
    return card.dataset.mark;
  });
  return page.locator(`[data-mark="${mark}"]`);
}

/** What is wrong with the page as it stands, in light and dark: by axe-core, or too wide. */
export async function flawsOf(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(AXE);
  const flaws = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const found = await page.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false });
      return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
    });
    flaws.push(...found.map((flaw) => `${colorScheme}: ${flaw}`));
  }
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, #bar, [role=tabpanel], #inbox-scroll, .card")]
      .filter((node) => node.scrollWidth > node.clientWidth)
      .map((node) => `${node.id || node.tagName} is too wide`),
  );
  return [...flaws, ...tooWide];
}

/** Where the map has this colour of the theme: how many pixels, and their middle in CSS pixels. */
export function paintOf(page, colour) {
  return page.locator("#map").evaluate((canvas, name) => {
    const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`);
    const wanted = hex.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16));
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    let [pixels, x, y] = [0, 0, 0];
    for (let i = 0; i < width * height; i++) {
      if (!wanted.every((value, channel) => data[4 * i + channel] === value)) continue;
      pixels++;
      x += i % width;
      y += Math.floor(i / width);
    }
    return { pixels, x: x / pixels / devicePixelRatio, y: y / pixels / devicePixelRatio };
  }, colour);
}

export const pixelsOf = async (page, colour) => (await paintOf(page, colour)).pixels;
