// What an operator does on the page, in Chromium, on a phone and on a desktop.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { launchBrowser, openPage, SCREENS, untilLive } from "../support/browser.js";
import { freePort } from "../support/free-port.js";
import { TestGateway } from "../support/gateway.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  flawsOf,
  NEEDS_CHROMIUM,
  openTab,
  paintOf,
  pixelsOf,
  press,
  shows,
  startService,
} from "../support/page.js";

const HOUR = 3_600_000;
const SCRIPT = { "turn left by 10 degrees": "turn_left(10 * degrees)", "sing a song": "refuse()" };
const SETTINGS = {
  "approvals.timeout": 600,
  "limits.exchanges": 2,
  negotiation: { rounds: 2 },
  "places.near": { x: 0.6, y: 0 },
  workflows: {
    report: {
      definitionFile: "builtin:firmware-config/workflows/serial-review.yaml",
      cast: { author: "ada", reviewers: ["bob"], approver: "olga" },
    },
  },
};

describeWith(NEEDS_CHROMIUM, "the page", () => {
  let browser, chat;
  beforeAll(async () => {
    browser = await launchBrowser();
    chat = await startService(({ messages }) => ({
      choices: [{ message: { content: SCRIPT[messages.at(-1).content.split("Now: ").at(-1)] } }],
    }));
  });
  afterAll(async () => {
    chat.close();
    await browser.close();
  });

  describe.each(Object.keys(SCREENS))("on a %s", (screen) => {
    let gateway, page, ada, bob;
    const at = (selector) => page.locator(selector);
    const status = async () => (await gateway.api("/status")).body;
    const audited = async (kind) =>
      (await gateway.api("/audit")).body.entries.filter((entry) => entry.kind === kind);
    const ask = async (agent, to, type, body) => agent.final(await agent.send({ to, type, body }));

    beforeAll(async () => {
      const model = { backend: "openai", openai: { url: chat.url, dialect: "llama.cpp" } };
      const settings = { ...SETTINGS, model, "web.port": await freePort() };
      gateway = await TestGateway.create({ settings });
      const snail = { flags: ["--max-speed", "0.02"] };
      await gateway.addTeam({ ada: { owner: "ann" }, bob: { owner: "ben" }, snail });
      await gateway.start();
      [ada, bob] = [await gateway.connect("ada"), await gateway.connect("bob")];
      page = await openPage(browser, gateway, { screen });
    });
    afterEach(async () => {
      await gateway.api("/stop", {});
      await shows(at("#state"), "Stopped");
      await gateway.api("/release", {});
      await expect.poll(() => at("#release").isHidden()).toBe(true);
      await openTab(page, "Inbox");
      if (await at("#clear").isVisible()) await press(at("#clear"));
      expect(page.errors).toEqual([]);
    });
    afterAll(async () => {
      await page?.context().close();
      await gateway.dispose();
    });

    test("the map shows the floor, the lidar and the robot, and picking a place sends a goal", async () => {
      for (const colour of ["wall", "lidar", "accent"]) {
        await expect.poll(() => pixelsOf(page, colour)).toBeGreaterThan(10);
      }
      // The robot stands on the place "home".
      await press(at("#map"), { position: await paintOf(page, "accent") });
      await shows(at("#picked-name"), "home");
      await press(button(page, "Clear the pick"));

      // A path is drawn only while the trip lasts, so this one is long and slow.
      const snail = await gateway.connect("snail");
      const trip = await snail.request("go_to", { x: 1.8, y: 0 });
      await gateway.approve(await snail.approvalOf(trip));
      await expect.poll(() => pixelsOf(page, "good")).toBeGreaterThan(0);
      await snail.call("cancel", { request: trip });
      await snail.final(trip);

      await openTab(page, "Places");
      await press(button(page, "Go to near"));
      const card = await cardWith(page, "Go to near (0.6 m, 0 m)");
      await shows(card, "olga (operator)");
      await press(button(card, "Approve"));
      await shows(card, "Done");
      expect((await status()).pose.x).toBeGreaterThan(0.4);
      await shows(at("#pose"), /^x 0\.[4-7] m/);
    });

    test("a picked point becomes a goal, which its sender can cancel", async () => {
      const { x, y } = await paintOf(page, "accent");
      const { width } = await at("#map").boundingBox();
      await press(at("#map"), { position: { x: x + width / 12, y: y - width / 24 } });
      await shows(at("#picked-name"), /^[12]\.\d m, 0\.[3-9] m$/);
      const before = await pixelsOf(page, "accent");
      await press(button(page, "Go here"));
      await shows(await cardWith(page, "Go to ("), /path 1\.\d m/);
      await expect.poll(() => pixelsOf(page, "accent")).toBeGreaterThan(before + 100);
      await openTab(page, "Drive");
      await press(at("#goals").getByRole("button", { name: "Cancel" }));
      await expect.poll(async () => (await gateway.api("/approvals")).body).toEqual([]);
    });

    test("a card says who asks, for whom, in what words and steps, and runs once approved", async () => {
      const id = await ada.goal({ text: "turn left by 10 degrees" });
      const card = await cardWith(page, "ada for ann");
      await shows(card.locator("blockquote").first(), "turn left by 10 degrees");
      await shows(card.locator(".outline li"), /^Turn 10° left/);
      await shows(card.locator("time"), /^(10:00|9:\d\d) left$/);
      await shows(card, "Signed 0 of 1");
      await shows(at("#why"), "A request waits for approval.");
      expect(await page.title()).toBe("(1) sim · Interlock");
      await press(button(card, "Approve"));
      expect((await ada.final(id)).outcome).toBe("succeeded");
      await shows(card, /Approved by olga[\s\S]*Done/);
      expect(await page.title()).toBe("sim · Interlock");

      await press(button(card, "Whole task"));
      await shows(
        at("#story"),
        /ada asked the planner.*Approved by olga.*told ada that it succeeded/s,
      );
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "← All tasks"));
      await shows(at("#conversations"), /ada.*messages in ops/s);
    });

    test("a denial's reason reaches the agent, and no card shifts meanwhile", async () => {
      const first = await ada.request("drive", { distance: 0.31 });
      const above = await cardWith(page, "0.31");
      const second = await bob.request("drive", { distance: 0.32 });
      const below = await cardWith(page, "0.32");
      await below.getByLabel("Reason for a denial").fill("someone is in the aisle");
      const deny = button(below, "Deny");
      await deny.scrollIntoViewIfNeeded();
      const place = await deny.boundingBox();

      await ada.call("cancel", { request: first });
      await shows(above, "cancelled");
      await ada.request("drive", { distance: 0.33 });
      await cardWith(page, "0.33");
      expect(await deny.boundingBox()).toEqual(place);
      await press(deny);
      expect(await bob.final(second)).toMatchObject({
        code: "denied",
        reason: "olga denied it: someone is in the aisle",
      });
      await shows(below, "someone is in the aisle");
    });

    test("the text box sends an instruction, and says why one is refused", async () => {
      await openTab(page, "Drive");
      await page.getByLabel("Instruction").fill("sing a song");
      await press(button(page, "Send"));
      await shows(at("#goals li").last(), /sing a song[\s\S]*Not run: \w+/);
      await page.getByLabel("Instruction").fill("turn left by 10 degrees");
      await press(button(page, "Send"));
      await shows(await cardWith(page, "Turn 10° left"), "turn left by 10 degrees");
    });

    test("Promise 6: stop ends a motion from any panel or by its key, and release takes two steps", async () => {
      const id = await ada.request("drive", { distance: -0.4, speed: 0.01 });
      await gateway.approve(await ada.approvalOf(id));
      await shows(at("#why"), "Running step 1 of 1 for ada.");
      for (const tab of await page.getByRole("tab").all()) {
        await press(tab);
        await at("#stop").click({ trial: true });
      }
      await press(button(page, "Stop"));
      expect((await ada.final(id)).code).toBe("stopped");
      await shows(at("#state"), "Stopped");
      await shows(at("#why"), "It is at rest, stopped by olga.");

      await press(button(page, "Release…"));
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Stay stopped"));
      expect((await status()).stopped).toBe(true);
      await press(button(page, "Release…"));
      await press(button(page, "Release now"));
      await shows(at("#state"), "Ready");

      await openTab(page, "Drive");
      await page.getByLabel("Instruction").press("Escape");
      await shows(at("#state"), "Stopped");
    });

    test("a jog moves the robot only while it is held, and is on the record", async () => {
      await openTab(page, "Drive");
      const jog = button(page, "Jog right");
      await jog.click({ trial: true });
      const { x, y } = await jog.boundingBox();
      const { yaw } = (await status()).pose;
      const devtools = await page.context().newCDPSession(page);
      const touch = (type, ...touchPoints) =>
        devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
      await page.mouse.move(x + 9, y + 9);
      await (screen === "phone" ? touch("touchStart", { x: x + 9, y: y + 9 }) : page.mouse.down());
      await expect.poll(async () => (await status()).pose.yaw).toBeLessThan(yaw - 0.05);
      await (screen === "phone" ? touch("touchEnd") : page.mouse.up());
      await shows(at("#state"), "Ready");
      expect(await audited("jog.started")).toMatchObject([
        { actor: "olga", detail: { direction: "right" } },
      ]);
      expect(await audited("jog.ended")).toMatchObject([{ detail: { code: "cancelled" } }]);
    });

    test("one inbox takes a question, a suspended task, a conflict, a deadlock and a review", async () => {
      const question = ask(ada, "workflows", "human.ask", { question: "Which shelf?" });

      let replyTo;
      for (const [from, to] of [
        [ada, "bob"],
        [bob, "ada"],
        [ada, "bob"],
      ]) {
        replyTo = await from.send({ to, replyTo, body: "Confirm?" });
      }

      const write = (agent, day) =>
        ask(agent, "documents", "document.write", { document: "plan", fields: { day } });
      await write(ada, "Monday");
      await write(bob, "Tuesday");

      const [start, end] = [5, 6].map((hours) => new Date(Date.now() + hours * HOUR).toISOString());
      const book = (agent) =>
        ask(agent, "bookings", "booking.request", { start, end, preferences: { within: [] } });
      await book(ada);
      const booking = book(bob);

      const report = ask(bob, "workflows", "workflow.start", { workflow: "report", input: {} });
      for (const [agent, body] of [
        [ada, "All shelves are full."],
        [bob, { approved: true }],
      ]) {
        const { id, from } = await agent.hears(({ type }) => type === "workflow.ask");
        await agent.send({ to: from, replyTo: id, body });
      }

      await expect.poll(() => page.title()).toMatch(/^\(5\) /);
      await ada.request("drive", { distance: 0.2 });
      await cardWith(page, "Drive 0.2");
      expect(await flawsOf(page)).toEqual([]);
      await openTab(page, "Tasks");
      await shows(at("#workflows"), /report, for bob\s+At sign-off, waits for a person/);
      await openTab(page, "Inbox");

      const asked = await cardWith(page, "Which shelf?");
      await asked.getByLabel("Your answer").fill("B2");
      await press(button(asked, "Answer"));
      expect(await question).toMatchObject({ answer: "B2", by: "olga" });
      await shows(asked, "You answered it");

      await press(button(await cardWith(page, "Suspended task"), "Resume"));
      await bob.hears(({ id }) => id === replyTo);

      await press(button(await cardWith(page, /Monday.*Tuesday/s), "Keep bob's"));
      const settled = await ada.hears(({ type }) => type === "document.settled");
      expect(settled.body.value).toEqual({ day: "Tuesday" });

      await press(
        (await cardWith(page, "Deadlock")).getByRole("button", { name: "bob gets the slot" }),
      );
      expect((await booking).outcome).toBe("succeeded");

      await press(button(await cardWith(page, "All shelves are full."), "Approve"));
      expect(await report).toMatchObject({ outcome: "succeeded", result: "All shelves are full." });
    });

    test("the team panel shows presence, and ends bookings and grants", async () => {
      const [start, end] = [1, 2].map((hours) => new Date(Date.now() + hours * HOUR).toISOString());
      await openTab(page, "Team");
      await ask(ada, "bookings", "booking.request", { start, end });
      await shows(at("#bookings"), "ada has the robot");
      await bob.disconnect();
      await shows(at("#agents"), /ada.*For ann.*online.*bob.*For ben.*offline/s);
      bob = await gateway.connect("bob");

      await press(page.getByText("Add a grant"));
      await page.getByLabel("turn", { exact: true }).check();
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Grant"));
      await shows(at("#grants"), "ada may turn");
      const sentAt = new Date().toISOString();
      expect((await ada.call("turn", { angle: 0.1 }, { sentAt })).outcome).toBe("succeeded");
      await press(button(page, "Revoke the grant of ada"));
      await expect.poll(async () => (await gateway.api("/grants")).body).toEqual([]);

      await press(button(page, "Cancel the booking of ada"));
      await ada.hears(({ type, body }) => type === "booking.changed" && body.by === "olga");
    });

    test("the audit trail pages and filters, and the health panel lists box, model and sensors", async () => {
      await openTab(page, "History");
      await press(button(page, "Audit rows"));
      await shows(at("#audit-rows"), "release by olga");
      expect(await flawsOf(page)).toEqual([]);
      await page.getByLabel("Agent or operator").fill("nobody");
      await press(button(page, "Filter"));
      await shows(at("#audit-range"), "No match");

      await openTab(page, "Health");
      await shows(at("#sensors"), /front.*ok/s);
      await shows(at("#model"), "ready");
      await shows(at("#box"), /disk.*database/is);
    });

    test("an obstacle dropped by keyboard blocks the robot, and the page says why", async () => {
      const { yaw } = (await status()).pose;
      const straighten = await ada.request("turn", { angle: -yaw });
      await gateway.approve(await ada.approvalOf(straighten));
      await ada.final(straighten);
      const approval = await ada.approvalOf(await ada.request("drive", { distance: 1.5 }));

      for (let i = 0; i < 3; i++) await at("#map").press("ArrowRight");
      await at("#map").press("Enter");
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await shows(at("#toast"), "Dropped");
      await gateway.approve(approval);
      await shows(at("#state"), "Held back");
      await shows(at("#why"), /obstacle/i);
    });

    test("a silent gateway is unmistakable and disables approving, and a stop waits for it", async () => {
      await ada.request("turn", { angle: 0.2 });
      const approve = button(await cardWith(page, "Turn"), "Approve");
      await approve.click({ trial: true });
      gateway.process.kill("SIGSTOP");
      try {
        await shows(at("#alarm"), "Connection lost");
        await shows(at("#state"), "No connection");
        expect(await approve.isDisabled()).toBe(true);
        expect(await page.title()).toBe("No connection · Interlock");
        await press(button(page, "Stop"));
        await shows(at("#alarm"), "THE STOP HAS NOT GOT THROUGH");
        expect(await flawsOf(page)).toEqual([]);
      } finally {
        gateway.process.kill("SIGCONT");
      }
      await shows(at("#state"), "Stopped");
      await shows(at("#alarm"), /^$/);
    });

    test("it comes back by itself after a restart, still logged in, and says what was cut off", async () => {
      await ada.request("turn", { angle: 6, speed: 0.05 });
      const running = await cardWith(page, "Turn");
      await press(button(running, "Approve"));
      await shows(running, "Running step 1 of 1");
      await gateway.kill("SIGKILL");
      await shows(running, "Last heard: Running");
      await gateway.start();
      await untilLive(page);
      await shows(running, /Interrupted: .*restart/);
    });
  });
});
