import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchBrowser, newPage, untilLive } from "./support/browser.js";
import { asFlags, interlock, MAIN, TEST_SETTINGS } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";

function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** What `npm start` runs after the build. */
async function startDemo(dir) {
  const child = spawn(process.execPath, [MAIN, "demo", "--dir", dir, ...asFlags(TEST_SETTINGS)]);
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  const line = async (stream, pattern) => {
    for await (const text of createInterface(stream)) if (pattern.test(text)) return text;
    throw new Error(`the demo ended before it printed ${pattern}`);
  };
  const login = /http\S+/.exec(await line(child.stdout, /Open the page/))[0];
  return { child, exited, login, logged: (pattern) => line(child.stderr, pattern) };
}

describeWith({ Chromium: CHROMIUM }, "the demo", () => {
  test("its link logs a newcomer in to two requests, and it starts again in the same folder", async () => {
    const dir = temporaryFolder();
    const first = await startDemo(dir);
    first.child.kill("SIGINT");
    expect(await first.exited).toEqual([0, null]);

    const { login, logged } = await startDemo(dir);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await newPage(browser);
    await page.goto(login);
    await untilLive(page);
    const approve = page.getByRole("button", { name: "Approve" });
    await expect.poll(() => approve.count()).toBe(2);
    await approve.first().click();
    expect(await logged(/-bot: (succeeded|failed|refused)/)).toMatch(/succeeded/);
  });
});

test("the commands in docs/reference/configuration.md work", async () => {
  const env = { INTERLOCK_DIR: temporaryFolder() };
  const page = readFileSync(new URL("../docs/reference/configuration.md", import.meta.url), "utf8");
  for (const line of ["interlock init --profile sim", ...page.match(/^interlock .*/gm)]) {
    const words = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    expect(await interlock(words.slice(1), env), line).toMatchObject({ code: 0 });
  }
});
