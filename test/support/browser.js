import { chromium } from "playwright-core";
import { findProgram } from "./needs.js";

/** The first of these takes much less CPU than a whole browser. */
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser"];
export const CHROMIUM = BROWSERS.map(findProgram).find(Boolean);

/** It leads to loopback, but the browser treats it as it does a robot's address: as not secure. */
export const PLAIN_HOST = "robot.test";

export const SCREENS = {
  phone: { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true },
  desktop: { viewport: { width: 1280, height: 800 } },
};

/** Use one for a whole file, and close it. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-proxy-server",
      `--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
}

/** The gateway's page under PLAIN_HOST. */
export const addressOf = (gateway) => gateway.web.replace("127.0.0.1", PLAIN_HOST);

/** A tab in a browser profile of its own. `page.errors` collects what its scripts throw. */
export async function newPage(browser, { screen = "desktop", ...options } = {}) {
  const page = await (await browser.newContext({ ...SCREENS[screen], ...options })).newPage();
  // A camera costs a process and a picture a second, so it is hidden until a test shows it.
  await page.context().addInitScript("try { localStorage.camera ??= false; } catch {}");
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  return page;
}

export async function logIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Log in" }).click();
  await untilLive(page);
}

export const untilLive = (page) => page.locator("body[data-connection=live] #app").waitFor();

/** Opens the page, logs in through its form, and resolves once it is live. */
export async function openPage(browser, gateway, { token = gateway.token, ...options } = {}) {
  const page = await newPage(browser, options);
  await page.goto(addressOf(gateway));
  await logIn(page, token);
  return page;
}
