import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { CHROMIUM } from "./browser.js";

/** For `describeWith`. */
export const NEEDS_CHROMIUM = { Chromium: CHROMIUM };

/** A folder in which each check of `flawsOf` leaves its pictures, for a person to look at. */
const SCREENSHOTS = process.env.INTERLOCK_SCREENSHOTS;
let screenshots = 0;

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

/** Waits until the page shows the x at which the gateway has the robot, which must be at rest. */
export async function showsPose(page, gateway) {
  const error = async () => {
    const [, x] = /^x (\S+) m/.exec(await page.locator("#pose").innerText()) ?? [];
    return Math.abs(x - (await gateway.api("/status")).body.pose.x);
  };
  await expect.poll(error).toBeLessThan(0.06);
}

/** The card that waits with this text. It stays the same card once it has finished. */
export async function cardWith(page, text) {
  const found = page.locator(".card:not(.finished)", { hasText: text }).last();
  const mark = await found.evaluate((card) => {
    card.dataset.mark ??= Math.random();
    return card.dataset.mark;
  });
  return page.locator(`[data-mark="${mark}"]`);
}

/** What is wrong with the page as it stands, in light and dark: by axe-core, too wide, or cut off. */
export async function flawsOf(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(AXE);
  const flaws = [];
  const shot = ++screenshots;
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    if (SCREENSHOTS) {
      const name = `${process.pid}-${page.viewportSize().width}-${shot}-${colorScheme}.png`;
      await page.screenshot({ path: join(SCREENSHOTS, name) });
    }
    // Only colours differ between the two.
    const rules = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
    const found = await page.evaluate(async (rules) => {
      const options = { resultTypes: ["violations"], preload: false, ...rules };
      const { violations } = await window.axe.run(options);
      return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
    }, rules);
    flaws.push(...found.map((flaw) => `${colorScheme}: ${flaw}`));
  }
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, #bar, #tabs, [role=tabpanel], #inbox-scroll, .card")]
      .filter((node) => node.scrollWidth > node.clientWidth)
      .map((node) => `${node.id || node.tagName} is too wide`),
  );
  const cutOff = await page.evaluate(() =>
    [...document.querySelectorAll(".card:not(.finished) *:not(input), button, #picked *, #toast")]
      .filter((node) => getComputedStyle(node).overflow !== "visible")
      .filter(
        (node) => node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight,
      )
      .map((node) => `${node.textContent.slice(0, 30)} is cut off`),
  );
  return [...flaws, ...tooWide, ...cutOff];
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
