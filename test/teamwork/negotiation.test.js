import { describe, expect, test } from "vitest";
import { playConflicts } from "../support/booking-conflicts.js";
import { messagesOnPage } from "../support/messages.js";
import { ask, next, recordingTool } from "../support/team.js";
import { teamOf } from "../support/team-fixture.js";

const HOUR = 3_600_000;
const MIDNIGHT = (Math.floor(Date.now() / HOUR / 24) + 2) * 24 * HOUR;
const at = (hour) => new Date(MIDNIGHT + hour * HOUR).toISOString();
const slot = (from, to) => ({ start: at(from), end: at(to) });
const book = (agent, from, to, preferences) =>
  ask(agent, "bookings", "booking.request", { ...slot(from, to), preferences });
const starts = (team) =>
  Object.fromEntries(team.teamwork.bookings.list().map(({ agent, start }) => [agent, start]));
const move = (agent, type, body) => ask(agent, "negotiation", `negotiation.${type}`, body);
const RIGID = { within: [] };

describe("a booking", () => {
  test("holds against others while it lasts, also when they ask through its holder", async () => {
    const tools = [recordingTool("lift", { device: "lift" })];
    const { team, a, b } = await teamOf({ a: {}, b: {} }, { tools });
    await ask(a, "bookings", "booking.request", { ...slot(10, 11), resource: "lift" });
    const outcomeAt = async (time, agent, fields) => {
      team.clock.wall = () => time;
      const { outcome, code } = await agent.call("lift", {}, fields);
      return code ?? outcome;
    };
    const [start, end] = [MIDNIGHT + 10 * HOUR, MIDNIGHT + 11 * HOUR];
    await team.restart();
    expect(await outcomeAt(start - 1, b)).toBe("succeeded");
    expect(await outcomeAt(start, b)).toBe("device_busy");
    expect(await outcomeAt(end - 1, b)).toBe("device_busy");
    expect(await outcomeAt(start, a)).toBe("succeeded");
    await b.send({ to: "a", body: "lift it for me" });
    expect(await outcomeAt(start, a, { task: (await next(a, "message")).task })).toBe(
      "device_busy",
    );
    expect(await outcomeAt(end, b)).toBe("succeeded");
  });

  test("keeps back what cannot end before it, and its holder passes the queue", async () => {
    const tools = [recordingTool("lift", { device: "lift" })];
    const { team, a, b } = await teamOf({ a: {}, b: {} }, { tools });
    await ask(a, "bookings", "booking.request", { ...slot(10, 11), resource: "lift" });
    const send = (agent, mission, queue) =>
      agent.send({ to: "gateway", type: "tool.request", body: { mission, queue } });
    const long = "lift(); wait({ seconds: 120 });";
    team.clock.wall = () => MIDNIGHT + 10 * HOUR - 60_000;
    const refused = await b.final(await send(b, long));
    expect(refused).toMatchObject({ code: "device_busy", reason: expect.stringMatching(/120 s/) });
    expect(await b.final(await send(b, "lift();"))).toMatchObject({ outcome: "succeeded" });

    team.clock.wall = () => MIDNIGHT + 10 * HOUR;
    const waiting = await send(b, "lift();", true);
    expect((await b.draft(waiting, "queued")).waitingFor).toMatch(/booked for another/);
    expect(await a.final(await send(a, "lift();", true))).toMatchObject({ outcome: "succeeded" });
    team.clock.wall = () => MIDNIGHT + 11 * HOUR;
    team.gateway.review();
    expect(await b.final(waiting)).toMatchObject({ outcome: "succeeded" });
  });

  test("is refused without a tool for the robot, backwards, in the past or too long", async () => {
    const { a, watcher } = await teamOf({ a: {}, watcher: { tools: ["observe"] } });
    const finals = [book(watcher, 1, 2), book(a, 2, 1), book(a, -100, -99), book(a, 0, 9)];
    expect((await Promise.all(finals)).map(({ code }) => code)).toEqual([
      "not_permitted",
      "invalid_args",
      "expired",
      "out_of_range",
    ]);
  });

  test("is cancelled by its holder alone, which frees a contested slot at once", async () => {
    const { a, b } = await teamOf({ a: {}, b: {} });
    const { id } = (await book(a, 10, 11)).result.booking;
    const wanted = book(b, 10, 11, RIGID);
    expect((await ask(b, "bookings", "booking.cancel", { id })).code).toBe("not_found");
    await ask(a, "bookings", "booking.cancel", { id });
    expect((await wanted).result.booking.start).toBe(at(10));
  });
});

describe("two who want one slot", () => {
  test("whoever loses less moves, and the record reveals no preference", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await book(a, 10, 11, { within: [slot(13.25, 17.75)], prefer: [slot(14, 15.5)] });
    const { negotiation } = (await book(b, 10, 11, { within: [slot(19.25, 21.75)] })).result;
    expect(starts(team)).toEqual({ a: at(14), b: at(10) });
    expect(negotiation.explanation).toBe(
      `Agreed in round 4: b has ${at(10)}, and a moves to ${at(14)}.`,
    );
    expect((await next(a, "booking.changed")).body.change).toBe("moved");
    expect(team.router.inbox.list()).toEqual([]);
    const status = await move(a, "status", { id: negotiation.id });
    const visible = [
      a.heard,
      b.heard,
      status,
      await messagesOnPage(team),
      team.store.sql("SELECT * FROM audit").all(),
    ];
    for (const hour of [13.25, 17.75, 15.5, 19.25, 21.75])
      expect(JSON.stringify(visible)).not.toContain(at(hour));
  });

  test("both give a little where neither can give all", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await book(a, 10, 11, { within: [slot(9.5, 11)] });
    await book(b, 10, 11, { within: [slot(10, 11.5)] });
    expect(starts(team)).toEqual({ a: at(9.5), b: at(10.5) });
  });

  test.each([
    ["0", "a", "refused"],
    ["1", "b", "succeeded"],
  ])(
    "a deadlock waits for a person across a restart: choice %s leaves it to %s",
    async (choice, winner, outcome) => {
      const { team, a, b } = await teamOf({ a: {}, b: {} });
      await book(a, 10, 11, RIGID);
      const wanted = book(b, 10.5, 11.5, RIGID);
      await team.restart();
      const { text, choices } = await team.inbox("deadlock");
      expect(text).toContain(`a (for ann) has booked the robot from ${at(10)} to ${at(11)}.`);
      expect(text).toContain(`b (for ann) wants it from ${at(10.5)} to ${at(11.5)}.`);
      expect(choices.map(({ consequence }) => consequence)).toEqual([
        "b is refused, and gets no part of its time.",
        `All of a's booking from ${at(10)} to ${at(11)} is cancelled.`,
      ]);
      await team.answer("deadlock", { choice });
      expect((await wanted).outcome).toBe(outcome);
      expect(Object.keys(starts(team))).toEqual([winner]);
    },
  );

  describe("a deadlock that outlasts its time", () => {
    async function deadlocked(from, to) {
      const { team, a, b } = await teamOf({ a: {}, b: {} });
      await book(a, 10, 11, RIGID);
      const wanted = book(b, from, to, RIGID);
      await team.inbox("deadlock");
      const setClock = (hour) => {
        team.clock.wall = () => MIDNIGHT + hour * HOUR;
      };
      return { team, wanted, setClock };
    }

    test("leaves the page by itself", async () => {
      const { team, wanted, setClock } = await deadlocked(9, 10.5);
      await team.restart(() => setClock(10.5 - 10 / HOUR));
      setClock(10.5);
      expect(await wanted).toMatchObject({ outcome: "refused", code: "expired" });
      expect([team.router.inbox.list(), starts(team)]).toEqual([[], { a: at(10) }]);
    });

    test("books nothing when it is decided, and tells the operator", async () => {
      const { team, wanted, setClock } = await deadlocked(10, 11);
      setClock(11);
      await expect(team.answer("deadlock", { choice: "1" })).rejects.toThrow(/time is over/);
      expect(await wanted).toMatchObject({ outcome: "refused", code: "expired" });
      expect(team.audited("booking.held")).toHaveLength(1);
      expect([team.audited("booking.cancelled"), team.router.inbox.list()]).toEqual([[], []]);
    });

    test.each([
      [11.5, "succeeded"],
      [12, "refused"],
    ])("with the holder's slot over, at %d the newcomer has %s", async (hour, outcome) => {
      const { team, wanted, setClock } = await deadlocked(10.5, 12);
      await team.restart(() => setClock(hour));
      expect((await wanted).outcome).toBe(outcome);
      expect([team.audited("booking.cancelled"), team.router.inbox.list()]).toEqual([[], []]);
    });
  });

  test("an agent may speak for itself, in its turn, and only of what is possible", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await book(a, 10, 11);
    const wanted = book(b, 10, 11, RIGID);
    const { id, you, offered } = (await next(a, "negotiation.turn")).body;
    expect([you, offered[0]]).toEqual(["holder", { newcomer: at(10), holder: at(11) }]);
    const late = { newcomer: at(10), holder: at(16) };
    expect((await move(b, "accept", { id, option: offered[0] })).code).toBe("not_permitted");
    expect((await move(a, "accept", { id, option: late })).code).toBe("invalid_args");
    expect((await move(a, "offer", { id, options: [{ ...late, holder: at(10.5) }] })).code).toBe(
      "conflict",
    );
    await team.restart();
    await move(a, "offer", { id, options: [late] });
    await wanted;
    expect(starts(team)).toEqual({ a: at(16), b: at(10) });
  });

  test("a side that is silent has rejected, so the rounds still end", async () => {
    const { team, a, b } = await teamOf(
      { a: {}, b: {} },
      { settings: { negotiation: { rounds: 3, turnTimeout: 0.01 } } },
    );
    await book(a, 10, 11);
    book(b, 10, 11, RIGID);
    await team.inbox("deadlock");
    expect(a.heard.filter(({ type }) => type === "negotiation.turn")).toHaveLength(3);
  });

  test("of 1,000 seeded conflicts with a solution, 95% need no person, and none breaks a hard limit", async () => {
    const { settled, broken, bothMoved } = await playConflicts(1000, 1);
    expect(settled).toBeGreaterThanOrEqual(950);
    expect(broken).toBe(0);
    expect(bothMoved).toBeGreaterThan(0);
  });
});

describe("negotiation over any options", () => {
  const open = (agent) =>
    move(agent, "open", { with: "b", subject: "day", options: ["Mon", "Tue", "Wed", "Thu"] });

  test("finds the compromise between two owners' rankings", async () => {
    const { a, b } = await teamOf({ a: {}, b: {} });
    await move(a, "preferences", { subject: "day", prefer: ["Mon", "Wed", "Tue"], never: ["Thu"] });
    await move(b, "preferences", { subject: "day", prefer: ["Thu", "Wed", "Tue"], never: ["Mon"] });
    expect((await open(a)).result).toMatchObject({ state: "agreed", option: "Wed" });
    await b.hears(({ body }) => body.result?.option === "Wed");
  });

  test("goes to a person when the hard limits leave nothing", async () => {
    const { team, a, b } = await teamOf({ a: {}, b: {} });
    await move(a, "preferences", { subject: "day", never: ["Mon", "Tue"] });
    await move(b, "preferences", { subject: "day", never: ["Wed", "Thu"] });
    const final = open(a);
    await team.answer("deadlock", { choice: "4" });
    expect((await final).result).toMatchObject({ state: "decided", option: null });
  });
});
