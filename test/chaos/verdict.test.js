// The verdict on small records that are written by hand.
import { expect, test } from "vitest";
import { indexed } from "./record.mjs";
import { verdictOn } from "./verdict.mjs";

const fault = (name, hiccup, at, until) => ({ event: "fault", fault: name, hiccup, at, until });
const stall = (at, ms) => ({ event: "stall", who: "motion", at, until: at + ms, ms });
const HICCUP = fault("freeze hub", true, 2000, 4000);

/** A granted job from 1 s to 9 s, and whatever else happened. */
function verdictWith(outcome, ...entries) {
  const final = { id: "a1", replyTo: "m1", status: "final", outcome, to: "trusted" };
  return verdictOn(
    indexed([
      { event: "run", at: 0, until: 200_000, retentionMs: 10_000 },
      { event: "sent", at: 1000, id: "m1", agent: "trusted", kind: "job", granted: true },
      { event: "acked", at: 1010, id: "m1" },
      { event: "heard", at: 9000, agent: "trusted", ...final },
      { event: "audited messages", ids: ["m1"] },
      { event: "audit verify", ok: true },
      ...entries,
    ]),
  );
}

test.each([
  ["a hiccup", "hiccups", "fail", [HICCUP]],
  ["no fault", "nothing", "fail", []],
  [
    "a hiccup, and a kill after its end",
    "hiccups",
    "fail",
    [HICCUP, fault("kill hub", false, 9100, 9900)],
  ],
  ["a hiccup and a short stall", "hiccups", "fail", [HICCUP, stall(3900, 600)]],
  ["a hiccup and a kill", "other", "inconclusive", [HICCUP, fault("kill hub", false, 8000, 9900)]],
  ["a hiccup that a stall made long", "starved", "inconclusive", [HICCUP, stall(3900, 900)]],
])("a job that met %s counts under %s, however it ends", (_, met, ifUnfinished, entries) => {
  const [finished, unfinished] = ["succeeded", "failed"].map((end) => verdictWith(end, ...entries));
  expect(finished.jobs.byFaults).toEqual({ [met]: { finished: 1, of: 1 } });
  expect(unfinished.jobs.byFaults).toEqual({ [met]: { finished: 0, of: 1 } });
  expect(unfinished.result).toBe(ifUnfinished);
  // A run passes only if some job met nothing but hiccups.
  expect(finished.result).toBe(met === "hiccups" ? "pass" : "inconclusive");
});

test("a late zero fails the run, and leaves it in doubt if the machine stalled just then", () => {
  const lateZero = [
    HICCUP,
    { event: "silenced", name: "hub", at: 2000, until: 4000 },
    { event: "command", at: 1900, linear: 0.3, angular: 0 },
    { event: "command", at: 2400, linear: 0, angular: 0 },
  ];
  const resultWith = (...more) => verdictWith("succeeded", ...lateZero, ...more).result;
  expect([resultWith(), resultWith(stall(500, 200)), resultWith(stall(2150, 200))]).toEqual([
    "fail",
    "fail",
    "inconclusive",
  ]);
});

test.each([
  ["swings", (i) => 100 + 8 * (i % 3), "pass"],
  ["grows only before the steady time", (i) => Math.min(i, 20) * 5, "pass"],
  ["keeps growing", (i) => 100 + i / 2, "fail"],
])("memory that %s gives a %s", (_, megabytes, result) => {
  const sizes = Array.from({ length: 100 }, (_, i) => ({
    ...{ event: "size", name: "hub", pid: 1 },
    ...{ at: 100_000 + i * 1000, megabytes: megabytes(i) },
  }));
  const settled = { event: "settled", at: 100_000 };
  expect(verdictWith("succeeded", HICCUP, settled, ...sizes).result).toBe(result);
  const backlog = { event: "held back", at: 110_000, messages: 0 };
  const { result: ifUneven } = verdictWith("succeeded", HICCUP, settled, backlog, ...sizes);
  expect(ifUneven).toBe(result === "fail" ? "inconclusive" : result);
});
