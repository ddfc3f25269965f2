// The operator's page in headless Chromium without a GPU, at phone size, on loopback. The crowded
// gateway has 100,000 audit rows and 100 cards, and the quiet one 100 rows and one card. Frames are
// timed while the inbox scrolls and the robot turns. A click is timed inside the page, until the
// frame after its result. The lost connection is a gateway frozen with SIGSTOP, so no socket closes.
import { gzipSync } from "node:zlib";
import {
  addressOf,
  CHROMIUM,
  launchBrowser,
  openPage,
  untilLive,
} from "../../test/support/browser.js";
import { fillAuditLog, fillInbox } from "../../test/support/crowd.js";
import { Missing, percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";

/** Name, unit, and the most that it may be on the crowded gateway. */
const MEASURES = {
  load: ["Load until every card shows, p50", "ms", 1000],
  frame: ["Frame interval, p95", "ms", 34],
  busy: ["Page's main thread busy while the robot turns", "%"],
  older: ["Older audit rows, p50", "ms", 100],
  filter: ["Filter for the oldest audit row", "ms", 1000],
  stop: ["Press of stop until the page shows the latch, p50", "ms", 200],
  lost: ["Silence until the page shows it, worst of 5", "ms", 2000],
  script: ["Scripts that it loads, each gzipped", "kB", 80],
};

async function samples(count, work) {
  const all = [];
  for (let i = 0; i < count; i++) all.push(await work());
  return all;
}

/** Milliseconds from a click on `control` until `result` has changed and is painted. */
function timeClick(page, control, result) {
  return page.evaluate(
    async ([control, result]) => {
      const changed = new Promise((resolve) => {
        const all = { childList: true, attributes: true };
        new MutationObserver(resolve).observe(document.querySelector(result), all);
      });
      const start = performance.now();
      document.querySelector(control).click();
      await changed;
      await new Promise(requestAnimationFrame);
      return performance.now() - start;
    },
    [control, result],
  );
}

function frameIntervals(page) {
  return page.evaluate(async () => {
    const times = [];
    while (times.length < 240) {
      times.push(await new Promise(requestAnimationFrame));
      document.getElementById("inbox-scroll").scrollTop += 40;
    }
    return times.slice(1).map((at, i) => at - times[i]);
  });
}

async function busyShare(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.waitForTimeout(3000);
  const { metrics } = await devtools.send("Performance.getMetrics");
  return (100 * metrics.find(({ name }) => name === "TaskDuration").value) / 3;
}

async function measure(browser, rows, cards) {
  const gateway = await gatewayWithAgents(2, { "approvals.timeout": 600 });
  try {
    fillAuditLog(gateway, rows);
    await gateway.start();
    const [asker, turner] = [await gateway.connect("a0"), await gateway.connect("a1")];
    await fillInbox(asker, cards);
    const page = await openPage(browser, gateway, { screen: "phone" });
    const loads = await samples(5, () =>
      time(async () => {
        await page.goto(addressOf(gateway));
        await page.waitForFunction((n) => document.title.startsWith(`(${n})`), cards);
      }),
    );
    const scripts = await page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname),
    );
    let script = 0;
    for (const path of scripts.filter((path) => path.endsWith(".js"))) {
      script += gzipSync(await (await fetch(gateway.web + path)).arrayBuffer()).length / 1000;
    }

    await gateway.approve(
      await turner.approvalOf(await turner.request("turn", { angle: 6, speed: 0.1 })),
    );
    const frame = percentile(await frameIntervals(page), 0.95);
    const busy = await busyShare(page);
    if (!(await gateway.api("/status")).body.moving)
      throw new Error("the robot's turn ended early");

    await page.locator("#tab-history").click();
    await page.getByRole("button", { name: "Audit rows" }).click();
    await page.locator("#audit-rows li").first().waitFor();
    const olders = await samples(10, async () => {
      const taken = await timeClick(page, "#older", "#audit-range");
      await timeClick(page, "#newer", "#audit-range");
      return taken;
    });
    await page.getByLabel("Agent or operator").fill("needle");
    const filter = await timeClick(page, "#audit-filter button", "#audit-range");

    const stops = await samples(9, async () => {
      const taken = await timeClick(page, "#stop", "#state");
      await gateway.api("/release", {});
      await page.locator("#release").waitFor({ state: "hidden" });
      return taken;
    });
    const losses = await samples(5, async () => {
      gateway.process.kill("SIGSTOP");
      const taken = await time(() =>
        page.waitForFunction(() => document.body.dataset.connection === "lost"),
      );
      gateway.process.kill("SIGCONT");
      await untilLive(page);
      return taken;
    });
    await page.context().close();
    const [load, older, stop] = [loads, olders, stops].map((all) => percentile(all, 0.5));
    return { load, frame, busy, older, filter, stop, lost: Math.max(...losses), script };
  } finally {
    await gateway.dispose();
  }
}

export default async function () {
  if (!CHROMIUM) throw new Missing("it needs Chromium");
  const browser = await launchBrowser();
  try {
    const [quiet, crowded] = [await measure(browser, 100, 1), await measure(browser, 100_000, 100)];
    return Object.entries(MEASURES).flatMap(([key, [name, unit, atMost]]) => [
      { name: `${name}, crowded`, value: crowded[key], unit, target: atMost && { atMost } },
      ...(["lost", "script"].includes(key)
        ? []
        : [{ name: `${name}, quiet`, value: quiet[key], unit }]),
    ]);
  } finally {
    await browser.close();
  }
}
