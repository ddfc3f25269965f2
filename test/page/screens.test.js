// Missions, the conversation, the map, places and zones, and where the page could mislead. One
// browser and one gateway serve the phone and the desktop.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import {
  addressOf,
  launchBrowser,
  logIn,
  openPage,
  SCREENS,
  untilLive,
} from "../support/browser.js";
import { TestGateway } from "../support/gateway.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  flawsOf,
  NEEDS_CHROMIUM,
  openTab,
  paintOf,
  press,
  shows,
  showsPose,
  startService,
} from "../support/page.js";

const SOURCE = `// <b>a comment</b> ${"x".repeat(200)}
const picture = snapshot();
const well = ask({ question: "Is <i>all</i> well?", choices: ["yes", "no"] });
for (const angle of [0.1, -0.1]) turn({ angle });
return { well, picture };`;
const QUESTION = "By how many degrees?";
const SHELVES = Array.from({ length: 60 }, (_, i) => [
  `places.shelf ${i + 1}`,
  { x: 3 + (i % 10) * 0.5, y: 1.5 + Math.floor(i / 10) * 0.5 },
]);
const SETTINGS = {
  "approvals.timeout": 600,
  "charging.place": "dock",
  ...Object.fromEntries(SHELVES),
  "missions.nod": {
    description: "Turn a little, and back",
    source: "turn({ angle: inputs.angle }); turn({ angle: -inputs.angle }); return inputs.notes;",
    inputs: {
      angle: { type: "number" },
      notes: { type: "array", items: { type: "string" }, default: [] },
    },
  },
};

describeWith(NEEDS_CHROMIUM, "the page", () => {
  let browser, chat, gateway, ada;
  const status = async () => (await gateway.api("/status")).body;
  const approvals = async () => (await gateway.api("/approvals")).body;
  const described = async () => (await ada.call("describe")).result;

  beforeAll(async () => {
    chat = await startService(({ messages }) => {
      const isAnswered = messages.at(-1).content.includes(QUESTION);
      const content = isAnswered ? "turn_left(10 * degrees)" : `clarify("${QUESTION}")`;
      return { choices: [{ message: { content } }] };
    });
    const model = { backend: "openai", openai: { url: chat.url, dialect: "llama.cpp" } };
    gateway = await TestGateway.create({ settings: { ...SETTINGS, model } });
    await gateway.addTeam({ ada: { tools: ["drive", "turn", "go_to", "snapshot"] } });
    [browser] = await Promise.all([launchBrowser(), gateway.start()]);
    ada = await gateway.connect("ada");
  });
  afterAll(async () => {
    chat.close();
    await browser?.close();
    await gateway.dispose();
  });

  describe.each(Object.keys(SCREENS))("on a %s", (screen) => {
    let page;
    const at = (selector) => page.locator(selector);
    const tapMap = (x, y) => press(at("#map"), { position: { x, y } });

    beforeAll(async () => {
      page = await openPage(browser, gateway, { screen });
    });
    afterEach(async () => {
      for (const { id } of await approvals()) await gateway.api(`/approvals/${id}/deny`, {});
      expect(page.errors).toEqual([]);
    });
    afterAll(() => page?.context().close());

    test("a mission is approved, paused and resumed ahead of the queue, and reports its picture", async () => {
      const body = { mission: SOURCE, inputs: { a: 1 } };
      const id = await ada.send({ type: "tool.request", body });
      const card = await cardWith(page, "Its limits");
      await shows(card, /Is <i>all<\/i> well.*For each .*Turn .*inputs = {"a":1}.*turn 2 times/s);
      expect(await card.innerText()).not.toContain("a comment");
      await press(card.getByText("Source", { exact: true }));
      await shows(card, "// <b>a comment</b>");
      expect(await flawsOf(page)).toEqual([]);
      await press(button(card, "Approve"));
      await shows(card, "Running line 3: Ask");
      await shows(at("#bar"), /On a mission.*Running line 3 of a mission for ada/s);

      await openTab(page, "Missions");
      await press(button(page, "Start nod…"));
      await page.getByLabel("angle").fill("0.1");
      await page.getByLabel("notes").fill("one，two");
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Start nod"));
      await shows(await cardWith(page, "Mission “nod”"), '{"angle":0.1,"notes":["one","two"]}');
      const behind = { mission: 'go_to({ place: "home" }); return { answer: {} };', queue: true };
      await gateway.api("/requests", behind);
      const last = await cardWith(page, 'Go to "home"');
      await press(button(last, "Approve"));
      await shows(last, /\nApproved\n.*Queued, number 2: \w/s);

      await openTab(page, "Missions");
      await shows(at("#under-way"), /Mission for ada.*Running line 3: Ask/s);
      await press(button(page, "Move up from 2"));
      await shows(at("#queue"), /1\. Go to "home".*\napproved.*2\. nod.*not approved/s);
      await at("#missions").evaluate((panel) => panel.scrollTo(0, 0));
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Cancel number 2"));
      await button(page, "Cancel number 2").waitFor({ state: "detached" });
      await press(button(page, "Pause"));
      expect((await ada.final(id)).code).toBe("interrupted");
      await shows(at("#under-way"), /Olga paused it\. The queue waits/i);
      await shows(at("#queue"), "is paused");
      await shows(at("#why"), "A mission is paused");
      await press(button(page, "Resume…"));
      await shows(at("#resume"), "Resuming approves the rest");
      expect(await flawsOf(page)).toEqual([]);
      await press(button(at("#resume"), "Resume now"));
      await shows(at("#under-way"), "Running line 3: Ask");

      await openTab(page, "Inbox");
      await press(button(await cardWith(page, "Question"), "yes"));
      await openTab(page, "Missions");
      // After a resume, a relative move needs a person again.
      await shows(at("#under-way"), "Its next call waits for approval");
      await press(button(page, "Show its card"));
      await press(button(await cardWith(page, "this move is relative"), "Approve"));
      await openTab(page, "Missions");
      const states = async () =>
        (await gateway.api("/missions?limit=3")).body.map(({ state }) => state);
      await expect.poll(states).toEqual(["succeeded", "cancelled", "succeeded"]);
      await shows(at("#reports li").filter({ hasText: "for ada" }).first(), "succeeded");
      await press(button(page, "Open Mission for ada").first());
      await shows(at("#findings"), /well yes/);
      const picture = at("#findings img");
      await picture.scrollIntoViewIfNeeded();
      await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBe(640);
      await shows(at("#calls"), /snapshot\(\).*ask\(.*turn\(.*turn\(/s);
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "← All missions"));
    });

    test("a resume asks about a call that was cut off, and a cancel ends the mission", async () => {
      const mission = `turn({ angle: ${screen === "phone" ? 1 : -1}, speed: 0.02 }); wait({ seconds: 100 });`;
      const id = await ada.send({ type: "tool.request", body: { mission } });
      await gateway.approve(await ada.approvalOf(id));
      await openTab(page, "Missions");
      await expect.poll(async () => (await status()).moving).toBe(true);
      await press(button(page, "Pause"));
      await ada.final(id);
      await press(button(page, "Resume…"));
      await shows(at("#resume"), /turn\(.* on line 1 may or may not have taken effect/);
      await press(button(page, "It took effect: go on"));
      await shows(at("#under-way"), "Wait 100 s");
      await press(button(at("#under-way"), "Cancel mission"));
      await shows(at("#reports li").first(), /olga cancelled it\s+cancelled/);
      await shows(at("#under-way"), "No job is running.");
    });

    test("the rule for charging takes two presses to switch on, and one to switch off", async () => {
      await openTab(page, "Missions");
      await press(button(page, "Switch on…"));
      await press(button(page, "Switch on now"));
      await shows(at("#charging"), "On, in the name of olga");
      await press(button(page, "Switch off"));
      await shows(at("#charging"), /^Off/);
    });

    test("the planner's question stays beside the camera's picture until it is answered", async () => {
      await openTab(page, "Drive");
      await press(button(page, "Camera"));
      await page.getByLabel("Instruction").fill("turn left");
      await press(button(page, "Send"));
      await shows(at("#question"), QUESTION);
      await shows(at("#camera"), "Camera front");
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Hide the camera"));
      if (screen === "phone") {
        const { entries } = (await gateway.api("/audit?agent=olga")).body;
        expect(entries.filter(({ kind }) => kind === "camera.watched")).toHaveLength(1);
      }
      await page.getByLabel("Reply to the planner").fill("10 degrees");
      await press(button(page, "Reply"));
      await cardWith(page, "Turn 10° left");
      expect(await at("#question").count()).toBe(0);
    });

    test("the map finds a place, follows the robot and fills the screen, and no label covers another", async () => {
      await openTab(page, "Places");
      await press(button(page, "Full screen"));
      await expect.poll(async () => (await at("#map").boundingBox()).height).toBeGreaterThan(600);
      await at("#stop").click({ trial: true });
      await press(button(page, "Find a place"));
      await page.getByLabel("Search the map").fill("SHELF4");
      await shows(at("#map-found"), /^shelf 4\s+shelf 40\s/);
      expect(await flawsOf(page)).toEqual([]);

      // Each name is copied to the canvas as a picture of its own.
      await at("#map").evaluate((canvas) => {
        const pen = canvas.getContext("2d");
        const { clearRect, drawImage } = pen;
        pen.clearRect = (...area) => {
          window.labels = [];
          clearRect.apply(pen, area);
        };
        pen.drawImage = (image, ...box) => {
          if (box.length === 4) window.labels.push(box);
          drawImage.call(pen, image, ...box);
        };
      });
      await press(button(at("#map-found"), "shelf 45"));
      await shows(at("#picked-name"), "shelf 45");
      await expect.poll(() => page.evaluate(() => window.labels?.length)).toBeGreaterThan(12);
      const labels = await page.evaluate(() => window.labels);
      const overlap = (a, b) =>
        [0, 1].every((i) => a[i] < b[i] + b[i + 2] && b[i] < a[i] + a[i + 2]);
      expect(labels.filter((a) => labels.some((b) => a !== b && overlap(a, b)))).toEqual([]);
      expect(await flawsOf(page)).toEqual([]);

      await press(button(page, "Follow the robot"));
      const { width, height } = await at("#map").boundingBox();
      const offCentre = async () => {
        const { x, y } = await paintOf(page, "accent");
        return Math.hypot(x - width / 2, y - height / 2);
      };
      const id = await ada.request("drive", { distance: screen === "phone" ? 0.4 : -0.4 });
      await gateway.approve(await ada.approvalOf(id));
      expect((await ada.final(id)).outcome).toBe("succeeded");
      await showsPose(page, gateway);
      await expect.poll(offCentre).toBeLessThan(4);
      await press(button(page, "Fit the map"));
      await press(button(page, "Go here"));
      await button(await cardWith(page, "Go to shelf 45"), "Approve").waitFor();
    });

    test("a place is made by a tap, moved under a waiting card, renamed and removed", async () => {
      await openTab(page, "Places");
      await page.getByLabel("Search places and zones").fill("bench");
      const { width, height } = await at("#map").boundingBox();
      await press(button(page, "New place"));
      await tapMap(width * 0.3, height * 0.4);
      await page.getByLabel("Name", { exact: true }).fill("bench");
      await page.getByLabel("Facing").fill("90");
      await page.getByLabel("Aliases").fill("工作台、work table");
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Save place"));
      await shows(at("#entries"), /^bench.*also 工作台, work table/s);
      expect(await flawsOf(page)).toEqual([]);
      const { bench } = (await described()).places;
      expect(bench).toMatchObject({ yaw: Math.PI / 2, aliases: ["工作台", "work table"] });

      await ada.approvalOf(await ada.request("go_to", { place: "bench" }));
      await press(button(page, "Edit bench"));
      await tapMap(width * 0.3, height * 0.48);
      await press(button(page, "Save place"));
      await expect
        .poll(approvals)
        .toMatchObject([{ previewedAgain: 'the place "bench" was moved' }]);
      const moved = (await described()).places.bench;
      expect(moved.y).toBeLessThan(bench.y - 0.3);
      await shows(at("#entries"), `, ${(Math.round(moved.y * 10) / 10 + 0).toFixed(1)} m`);

      await press(button(page, "Edit bench"));
      await page.getByLabel("Name", { exact: true }).fill("bench 2");
      await press(button(page, "Save place"));
      await press(button(page, "Edit bench 2"));
      expect((await described()).places["bench 2"]).toEqual(moved);
      await press(button(page, "Remove…"));
      await press(button(page, "Really remove bench 2"));
      await shows(at("#toast"), "Removed");
      expect(JSON.stringify((await described()).places)).not.toContain("bench");
    });

    test("a zone is drawn, reshaped and moved, and keeps the name that a grant uses", async () => {
      const saved = async () =>
        (await gateway.api("/audit?agent=olga")).body.entries.find(
          ({ kind }) => kind === "site.changed",
        ).detail.value;
      await openTab(page, "Places");
      await page.getByLabel("Search places and zones").fill("wet");
      const { width, height } = await at("#map").boundingBox();
      const tap = (right, down) => tapMap(width / 2 + right, height / 2 + down);
      await press(button(page, "New zone"));
      for (const corner of [
        [0, 0],
        [50, 0],
        [50, 50],
        [0, 50],
      ])
        await tap(...corner);
      await shows(at("#sketch-hint"), "Corners: 4");
      await page.getByLabel("Name", { exact: true }).fill("wet floor");
      await press(button(page, "Save zone"));
      await shows(at("#entries"), /wet floor\s+Keep-out zone/);
      const { polygon: drawn } = await saved();
      const [x, y] = [0, 1].map((axis) => (drawn[0][axis] + drawn[2][axis]) / 2);
      expect((await ada.call("go_to", { x, y })).outcome).toBe("refused");

      const until = new Date(Date.now() + 600_000).toISOString();
      const terms = { agent: "ada", tools: ["turn"], zone: "wet floor", until };
      const grant = (await gateway.api("/grants", terms)).body;
      await press(button(page, "Edit wet floor"));
      await shows(at("#editor"), "Used by ada's grant");
      await tap(25, -20);
      await tap(50, 50);
      expect(await flawsOf(page)).toEqual([]);
      await tap(70, 60);
      await press(button(page, "Move it all"));
      await tap(-20, 0);
      await press(button(page, "Undo"));
      await page.getByLabel("Name", { exact: true }).fill("wet aisle");
      await press(button(page, "Save zone"));
      await shows(at("#toast"), "ada's grant, which a new name would break");
      await gateway.api(`/grants/${grant.id}`, undefined, { method: "DELETE" });
      await press(button(page, "Save zone"));
      await shows(at("#entries"), /^wet aisle/);
      const { polygon } = await saved();
      expect([polygon[0], polygon[2], polygon[4]]).toEqual([drawn[0], drawn[1], drawn[3]]);
      expect([polygon[1][1] > drawn[0][1], polygon[3][0] > drawn[2][0]]).toEqual([true, true]);

      await press(button(page, "Edit wet aisle"));
      await press(button(page, "Remove…"));
      await press(button(page, "Really remove wet aisle"));
      await expect.poll(async () => (await described()).zones).toEqual([]);
    });

    test("a double tap sends one request, even when its second tap lands on another button", async () => {
      // Both taps are made in one task, so that no load on the machine can part them.
      const requestsAfter = async (first, second = first) => {
        await first.click({ trial: true });
        const targets = [await first.elementHandle(), await second.elementHandle()];
        return page.evaluate(async (targets) => {
          const { fetch } = window;
          let count = 0;
          window.fetch = (address, options) => {
            count += Number(options.method === "POST");
            return fetch(address, options);
          };
          for (const target of targets) {
            target.click();
            // Lets the page draw what the tap has changed.
            for (let i = 0; i < 10; i++) await null;
          }
          window.fetch = fetch;
          return count;
        }, targets);
      };
      const untilCard = async (text) => (await cardWith(page, text)).waitFor();
      await openTab(page, "Places");
      await page.getByLabel("Search places and zones").fill("a");
      expect(await requestsAfter(button(page, "Go to gate"), button(page, "Go to packing"))).toBe(
        1,
      );
      await untilCard("Go to gate");
      await at("#map").press("ArrowLeft");
      expect(await requestsAfter(button(page, "Go here"))).toBe(1);
      await expect.poll(approvals).toHaveLength(2);
      await shows(at(".card:focus"), "Go to (");
      await openTab(page, "Team");
      await press(page.getByText("Add a grant"));
      await page.getByLabel("turn", { exact: true }).check();
      expect(await requestsAfter(button(page, "Grant"))).toBe(1);
      await press(button(page, "Revoke the grant of ada"));
      await expect.poll(async () => (await gateway.api("/grants")).body).toEqual([]);
    });

    test("long words, plans, questions, names and reasons are shown whole", async () => {
      const long = (word) => `${`${word} `.repeat(150)}the end`;
      const name = "N".repeat(64);
      await gateway.api(
        "/site",
        { kind: "places", name, value: { x: 0, y: 1 } },
        { method: "PUT" },
      );
      await openTab(page, "Inbox");
      const steps = Array(12).fill({ tool: "go_to", args: { place: name } });
      const id = await ada.send({ type: "tool.request", body: { steps, words: long("please") } });
      const body = { question: long("which"), choices: ["this one, ".repeat(20), "no"] };
      await ada.send({ to: "workflows", type: "human.ask", body });
      const [card, question] = [await cardWith(page, "please"), await cardWith(page, "which")];
      await button(card, "Approve").click({ trial: true });
      expect(await flawsOf(page)).toEqual([]);
      await press(button(question, "no"));
      await card.getByLabel("Reason for a denial").fill(long("no"));
      await press(button(card, "Deny"));
      await ada.final(id);
      await shows(card, /no the end$/);
      expect(
        await card.locator(".outcome").evaluate((node) => node.scrollHeight - node.clientHeight),
      ).toBe(0);

      const stopper = await gateway.addOperator(`${screen}-${"s".repeat(50)}`);
      await gateway.api("/stop", {}, { token: stopper });
      await shows(at("#state"), "Stopped");
      if (screen === "phone") {
        await press(button(page, "More"));
        await shows(at("#reason .popover"), /s{50}\.$/);
        expect(await flawsOf(page)).toEqual([]);
      }
      await gateway.api("/release", {});
      await shows(at("#state"), "Ready");
    });

    test("a panel that fails says so, and the top bar goes on", async () => {
      const booking = { id: "b", agent: "ada", start: "no time", end: "no time" };
      await page.route("**/api/bookings", (route) => route.fulfill({ json: [booking] }));
      await openTab(page, "Team");
      await shows(at("#team"), "This part of the page has failed");
      await page.unrouteAll({ behavior: "wait" });
      await press(button(page, "Stop"));
      await shows(at("#state"), "Stopped");
      await gateway.api("/release", {});
      await press(button(page, "Try again"));
      await shows(at("#agents"), "ada");
      expect(page.errors.splice(0)).toContain("Invalid time value");
    });

    test("a spent link says who is logged in, and a stop after the login's end says that it failed", async () => {
      const link = new URL((await gateway.json(["operator", "link", "olga"])).link);
      await gateway.api("/login", { link: link.hash.replace("#login=", "") });
      await page.goto(`${addressOf(gateway)}/${link.hash}`);
      await shows(at("#spent-link"), /used or has expired.*still logged in as olga \(admin\)/s);
      expect(await flawsOf(page)).toEqual([]);
      await press(button(page, "Go on as olga"));

      // The page learns that its login has ended only from the stop itself.
      await untilLive(page);
      await page.context().clearCookies();
      await press(button(page, "Stop"));
      await shows(at("#stop-alarm"), "THE STOP HAS NOT GOT THROUGH. Use the hardware stop.");
      expect(await flawsOf(page)).toEqual([]);
      expect((await status()).stopped).toBe(false);
      await logIn(page, gateway.token);
      await shows(at("#state"), "Stopped");
      await shows(at("#alarm"), /^$/);
      await gateway.api("/release", {});
    });
  });
});
