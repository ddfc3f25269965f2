// The page on a phone, against the rclpy robot on real DDS.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  NEEDS_CHROMIUM,
  openTab,
  press,
  shows,
  showsPose,
} from "../support/page.js";
import { ROS } from "../support/ros/environment.js";
import { RosRig } from "../support/ros/rig.js";
import { isMotion, isZero, monotonic } from "../support/ros/robot.js";

const DOMAIN = 47;

describeWith({ ...ROS, ...NEEDS_CHROMIUM }, "the page, with a robot on DDS", () => {
  let browser, rig, page;
  const at = (selector) => page.locator(selector);

  async function start(settings) {
    await rig.gateway.start({ env: rig.robot.env, settings });
    await rig.ready();
    page = await openPage(browser, rig.gateway, { screen: "phone" });
  }

  async function hold(name) {
    await openTab(page, "Drive");
    await button(page, name).hover();
    await page.mouse.down();
  }

  beforeAll(async () => {
    [browser, rig] = await Promise.all([
      launchBrowser(),
      RosRig.create(DOMAIN, {
        robot: { nav2: "drive", odomInMap: [0, 0] },
        settings: {
          "ros.nav2": {},
          "base.frame": "map",
          "ros.hazards": { button: { kind: "stop", topic: "e_stop" } },
          "places.near": { x: 0.5, y: 0 },
        },
      }),
    ]);
    await rig.robot.tell({ flags: { e_stop: false } });
    await start();
  });
  afterAll(async () => {
    await browser?.close();
    await rig?.dispose();
  });

  test("a place goes to Nav2, and its card says when the robot is there", async () => {
    // On a busy machine a sensor may be late, and a request is then refused. So it is sent again.
    const ask = async () => {
      await rig.ready();
      await openTab(page, "Places");
      await at("#toast:empty").waitFor({ state: "attached" });
      await press(button(page, "Go to near"));
      await page.locator(".card:not(.finished), #toast:not(:empty)").first().waitFor();
      return (await at(".card:not(.finished)").count()) || at("#toast").innerText();
    };
    await expect.poll(ask, { timeout: 60_000 }).toBe(1);
    const card = await cardWith(page, "Go to near");
    await press(button(card, "Approve"));
    await shows(card, /\nDone$/);
    const goal = rig.robot.events.find(({ event }) => event === "goal");
    expect(goal).toMatchObject({ frame: "map", x: 0.5 });
    await showsPose(page, rig.gateway);
  });

  test("a jog sends velocities while it is held, and zero after", async () => {
    const began = monotonic();
    const motion = () => rig.robot.since(began).find(isMotion);
    // The dead-man ends a jog whose report is late, so the button may have to be pressed again.
    const jog = async () => {
      await page.mouse.up();
      await rig.ready();
      await hold("Jog forward");
      await expect.poll(async () => !!motion() || !(await at("#jog .held").count())).toBe(true);
      return motion();
    };
    await expect.poll(jog, { timeout: 60_000 }).toBeDefined();
    const moving = motion();
    expect(moving.linear).toBeLessThanOrEqual(0.1001);
    await page.mouse.up();
    await rig.robot.next(isZero, moving.at);
    await rig.ready();
    expect(await rig.robot.tell()).toMatchObject({ linear: 0 });
  });

  test("a lost lidar is named in the top bar and under Health", async () => {
    onTestFinished(() => rig.robot.set({ lidar: "working" }));
    await rig.robot.set({ lidar: "silent" });
    await shows(at("#bar"), /Cannot move.*(lidar|scan)/is);
    await openTab(page, "Health");
    await shows(at("#sensors li").filter({ hasText: "front" }), "fault");
  });

  test("a mission says what it waits for, until a hardware stop ends it, which the page names", async () => {
    const { pose } = await rig.ready();
    await rig.gateway.api("/requests", {
      mission: "go_to({ x: 6, y: 0, patience: 100 });",
      queue: true,
    });
    await openTab(page, "Inbox");
    const card = await cardWith(page, "Its limits");
    await rig.robot.set({ obstacles: [[pose.x + 1, 0, 0.2]] });
    await press(button(card, "Approve"));
    await openTab(page, "Missions");
    await shows(at("#under-way"), /Running line 1: Go to.*It waits: .*obstacle/s);
    await openTab(page, "Inbox");
    await rig.robot.tell({ flags: { e_stop: true } });
    await shows(card.locator(".outcome"), /^Ended: .*button/);
    await shows(at("#bar"), /Cannot move.*button/s);
    await rig.robot.tell({ flags: { e_stop: false } });
    await rig.ready();
    expect(page.errors).toEqual([]);
  });

  test("watch-only says so, and a jog sends nothing", async () => {
    await page.context().close();
    await rig.gateway.kill("SIGTERM");
    await start({ "robot.watchOnly": true });
    await shows(at("#bar"), /Cannot move.*watchOnly/s);
    const began = monotonic();
    await hold("Jog forward");
    await shows(at("#toast"), /The jog ended\. .*watch-only/i);
    await page.mouse.up();
    expect(rig.robot.since(began).filter(isMotion)).toEqual([]);
  });
});
