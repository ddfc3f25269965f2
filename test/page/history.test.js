// The history, replays, a task's story, and the cards that quote people, on a phone and a desktop.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchBrowser, openPage, SCREENS } from "../support/browser.js";
import { TestGateway } from "../support/gateway.js";
import { driveIntoBlock, fillHistory, untilSensing } from "../support/history.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  flawsOf,
  NEEDS_CHROMIUM,
  openTab,
  press,
  shows,
} from "../support/page.js";
import { answerNext, startWorkflow } from "../support/team.js";

const HOUR = 3_600_000;
const SETTINGS = {
  "approvals.timeout": 600,
  negotiation: { rounds: 2 },
  workflows: {
    report: {
      definitionFile: "builtin:firmware-config/workflows/serial-review.yaml",
      cast: { author: "ada", reviewers: ["bob"], approver: "olga" },
    },
  },
};

describeWith(NEEDS_CHROMIUM, "the page", () => {
  let browser, gateway, ada, bob;
  beforeAll(async () => {
    browser = await launchBrowser();
    gateway = await TestGateway.create({ settings: SETTINGS });
    await gateway.addTeam({ ada: { owner: "ann" }, bob: { owner: "ben" } });
    fillHistory(gateway.dir, 300);
    await gateway.start();
    await driveIntoBlock(gateway, await gateway.connect("ada"));
    await gateway.api("/release", {});
    // A shutdown stores what is being recorded.
    await gateway.kill();
    await gateway.start();
    [ada, bob] = [await gateway.connect("ada"), await gateway.connect("bob")];
    await untilSensing(gateway);
  }, 120_000);
  afterAll(async () => {
    await browser.close();
    await gateway.dispose();
  });

  describe.each(Object.keys(SCREENS))("on a %s", (screen) => {
    let page;
    const at = (selector) => page.locator(selector);
    const lines = () => at("#history-lines[aria-busy=false] > li");
    beforeAll(async () => {
      page = await openPage(browser, gateway, { screen, timezoneId: "UTC", locale: "en-GB" });
    });
    afterAll(async () => {
      expect(page.errors).toEqual([]);
      await page.context().close();
    });

    test("the history pages, and filters by time, person and outcome", async () => {
      await openTab(page, "History");
      await shows(at("#history-lines"), "olga released the stop of olga");
      expect(await lines().count()).toBe(50);
      await press(button(page, "Older"));
      await shows(lines().last(), /parcel 2[01]\d /);

      await page.getByLabel("Person").fill("Eve");
      await page.getByLabel("Outcome").selectOption("stopped");
      await expect.poll(() => lines().count()).toBe(3);
      await page.getByLabel("Time", { exact: true }).selectOption("Between…");
      await page.getByLabel("Until").fill("2020-01-01T00:00");
      await shows(at("#history"), "No job, jog or stop matches.");
      await page.getByLabel("Time", { exact: true }).selectOption("Last hour");
      await page.getByLabel("Person").fill("ann");
      await shows(
        at("#history-lines"),
        /^[^\n]*\s+stopped\s+ada \(for ann\) asked: .*Drive 2 m.*ada wrote\s+Fetch the parcel\s+Approved by olga\. Stopped by olga after /s,
      );
      expect(await flawsOf(page)).toEqual([]);
    });

    test("a line's replay shows why the robot stood, plays, and downloads as MCAP", async () => {
      await press(
        lines()
          .getByRole("button", { name: /^Replay/ })
          .first(),
      );
      await press(
        at("#replay-incidents li").filter({ hasText: "block" }).getByRole("button").first(),
      );
      await shows(
        at("#replay-velocities"),
        /Commanded\s+0\.\d*[1-9]\d* m\/s.*Allowed\s+0\.00 m\/s/s,
      );
      await shows(at("#replay-reason[data-tone=warn]"), /\w/);
      expect(await flawsOf(page)).toEqual([]);

      const picture = () => at("#replay-map").evaluate((canvas) => canvas.toDataURL());
      const blocked = await picture();
      const slider = page.getByRole("slider");
      await slider.fill("0");
      await shows(at("#replay-time"), "0.0 s");
      await expect.poll(picture).not.toBe(blocked);
      await press(button(page, "Play"));
      await expect.poll(async () => Number(await slider.inputValue())).toBeGreaterThan(0.2);

      const [download] = await Promise.all([
        page.waitForEvent("download"),
        press(page.getByRole("link", { name: /MCAP/ })),
      ]);
      expect(readFileSync(await download.path(), "latin1").slice(0, 6)).toBe("\x89MCAP0");
      await press(button(page, "← History"));
      await shows(at("#history-lines"), "Fetch the parcel");
    });

    test("a quote names the agent that wrote it, not the one that asked first", async () => {
      await openTab(page, "Inbox");
      const asked = await ada.send({ to: "bob", type: "goal", body: { text: "Turn a little" } });
      await bob.hears(({ id }) => id === asked);
      const body = { steps: [{ tool: "turn", args: { angle: 3 } }], words: "Turn right round" };
      await bob.send({ type: "tool.request", replyTo: asked, body });
      const card = await cardWith(page, "Turn right round");
      await shows(card, /ada for ann, through bob for ben.*bob wrote\s+Turn right round/s);
      expect(await flawsOf(page)).toEqual([]);
      await press(button(card, "Deny"));
      await shows(card, "olga denied it");
    });

    test("a task reads as a story: draft, rejection, new draft, acceptance", async () => {
      const id = await startWorkflow(bob, "report", { topic: "shelves" });
      await answerNext(ada, `All is well on the ${screen}.`);
      await answerNext(bob, { approved: true });
      const first = await cardWith(page, `All is well on the ${screen}.`);
      await shows(first, /Review in bob's task.*ada wrote, as draft/s);
      await first.getByLabel("Your reasons").fill("Say which shelves");
      await press(button(first, "Reject"));
      await answerNext(ada, `Shelves A and B are full on the ${screen}.`);
      await answerNext(bob, { approved: true });
      const second = await cardWith(page, `Shelves A and B are full on the ${screen}.`);
      await press(button(second, "Approve"));
      await bob.final(id);
      await press(button(second, "Whole task"));
      await shows(
        at("#story"),
        /ada delivered “draft”.*All is well.*olga rejected it\s+olga wrote\s+Say which shelves.*a new “draft”.*A and B.*olga accepted it.*workflow succeeded/s,
      );
      expect(await flawsOf(page)).toEqual([]);
    });

    test("a booking's deadlock shows both bookings, and what each button does", async () => {
      await openTab(page, "Inbox");
      const day = (Math.floor(Date.now() / HOUR / 24) + (screen === "phone" ? 2 : 3)) * 24 * HOUR;
      const book = (agent, ...hours) => {
        const [start, end] = hours.map((hour) => new Date(day + hour * HOUR).toISOString());
        const body = { start, end, preferences: { within: [{ start, end }] } };
        return agent.send({ to: "bookings", type: "booking.request", body });
      };
      await ada.final(await book(ada, 9, 12));
      const wanted = await book(bob, 11, 13);
      const card = await cardWith(page, "Deadlock");
      await shows(
        card,
        /ada \(for ann\) has booked the robot .*0?9:00.*12:00\.\s+bob \(for ben\) wants it .*11:00.*13:00/,
      );
      await shows(
        card.getByRole("button", { name: "bob gets the slot" }),
        /All of ada's booking .*0?9:00.*12:00 is cancelled/,
      );
      expect(await flawsOf(page)).toEqual([]);
      await press(card.getByRole("button", { name: /ada keeps its booking\s*bob is refused/ }));
      expect((await bob.final(wanted)).outcome).toBe("refused");
    });
  });
});
