// The page on a large site: 100,000 jobs in the history, 500 places and Nav2's warehouse map, in
// headless Chromium without a GPU, on loopback. A load starts with an empty cache, and ends with the
// frame after the map's floor has been drawn. Frames are timed while the robot turns and the view
// moves in every frame, from the whole warehouse down to one aisle and back.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readMapFile } from "../../dist/drivers/maps/map-file.js";
import { FREE } from "../../dist/protocol/sensors.js";
import { CHROMIUM, launchBrowser, openPage } from "../../test/support/browser.js";
import { fillHistory } from "../../test/support/history.js";
import { randomSource } from "../../test/support/worlds.js";
import { Missing, percentile } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";

const MAP = resolve("../shared/data/maps/warehouse.yaml");
const [JOBS, PLACES, LOADS, FRAMES] = [100_000, 500, 5, 300];

function placesOn({ origin, resolution, width, height, cells }) {
  const [random, places] = [randomSource(1), {}];
  for (let count = 0; count < PLACES; ) {
    const [column, row] = [random(0, width), random(0, height)].map(Math.floor);
    if (cells[row * width + column] !== FREE) continue;
    const [x, y] = [origin.x + column * resolution, origin.y + row * resolution];
    places[`shelf ${++count}`] = { x: Number(x.toFixed(2)), y: Number(y.toFixed(2)) };
  }
  return places;
}

/** Runs in the page. The floor is the one picture that is drawn at its own size. */
function noteFirstFloor() {
  const { drawImage } = CanvasRenderingContext2D.prototype;
  window.floorShownAt = new Promise((resolve) => {
    CanvasRenderingContext2D.prototype.drawImage = function (...given) {
      drawImage.apply(this, given);
      if (given.length !== 3) return;
      CanvasRenderingContext2D.prototype.drawImage = drawImage;
      requestAnimationFrame(() => resolve(performance.now()));
    };
  });
}

async function loadTime(page) {
  await page.addInitScript(noteFirstFloor);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.setCacheDisabled", { cacheDisabled: true });
  const times = [];
  for (let i = 0; i < LOADS; i++) {
    await page.reload();
    times.push(await page.evaluate(() => window.floorShownAt));
  }
  return percentile(times, 0.5);
}

/** Milliseconds from a tap on the tab until its first rows are painted. */
function openingTime(page, tab) {
  return page.evaluate(async (tab) => {
    const start = performance.now();
    document.getElementById(`tab-${tab}`).click();
    while (document.querySelectorAll(`#${tab} li`).length < 10) {
      await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
  }, tab);
}

function frameIntervals(page) {
  return page.evaluate(async (frames) => {
    const map = document.getElementById("map");
    const { x, y, width, height } = map.getBoundingClientRect();
    const times = [];
    while (times.length <= frames) {
      times.push(await new Promise(requestAnimationFrame));
      const deltaY = times.length <= frames / 2 ? -7 : 7;
      const at = { clientX: x + width / 2, clientY: y + height / 2 };
      map.dispatchEvent(new WheelEvent("wheel", { deltaY, ...at }));
    }
    return times.slice(1).map((at, i) => at - times[i]);
  }, FRAMES);
}

async function measure(browser, gateway, screen) {
  const page = await openPage(browser, gateway, { screen });
  const load = await loadTime(page);
  const [history, places] = [await openingTime(page, "history"), await openingTime(page, "places")];
  if (screen === "phone") await page.getByRole("button", { name: "Full screen" }).click();
  await page.getByRole("button", { name: "Fit the map" }).click();
  const agent = await gateway.connect("a0");
  const turn = await agent.request("turn", { angle: 6, speed: 0.1 });
  await gateway.approve(await agent.approvalOf(turn));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const frames = await frameIntervals(page);
  const { metrics } = await devtools.send("Performance.getMetrics");
  const busy = (1000 * metrics.find(({ name }) => name === "TaskDuration").value) / FRAMES;
  if (!(await gateway.api("/status")).body.moving) throw new Error("the robot's turn ended early");
  await agent.call("cancel", { request: turn });
  await agent.final(turn);
  await agent.disconnect();
  await page.context().close();
  const rate = Math.round((1000 * frames.length) / frames.reduce((sum, one) => sum + one));
  return [
    ["Load until the map shows, p50", load, "ms", { atMost: 1000 }],
    ["Frames while the map zooms", rate, "/s", { atLeast: 60 }],
    ["Frame interval, p95", percentile(frames, 0.95), "ms"],
    ["CPU time of the page's thread for a frame", busy, "ms"],
    ["Opening History", history, "ms"],
    ["Opening Places", places, "ms"],
  ].map(([name, value, unit, target]) => ({ name: `${name}, ${screen}`, value, unit, target }));
}

export default async function () {
  if (!CHROMIUM) throw new Missing("it needs Chromium");
  if (!existsSync(MAP)) throw new Missing(`it needs Nav2's warehouse map, as ${MAP}`);
  const gateway = await gatewayWithAgents(1, {
    "sim.worldFile": MAP,
    places: placesOn(readMapFile(MAP)),
    // Room for the whole history.
    "retention.megabytes": 4000,
    "retention.days": 30,
  });
  const browser = await launchBrowser();
  try {
    fillHistory(gateway.dir, JOBS);
    await gateway.start();
    return [
      ...(await measure(browser, gateway, "phone")),
      ...(await measure(browser, gateway, "desktop")),
    ];
  } finally {
    await browser.close();
    await gateway.dispose();
  }
}
