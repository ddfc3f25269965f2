import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Deliveries, type Delivery } from "./deliveries.js";
import { Store } from "./store.js";

const AGENTS = ["ada", "bob"];

const delivery = (position: number, agent = "ada"): Delivery => ({
  ...{ agent, rank: 1, position, message: position, session: "ops" },
  ...{ account: "cyd", bytes: position, answer: position % 2, droppable: 1 },
});

function waiting(deliveries: Deliveries, agent: string, which = "next"): Delivery[] {
  const found: Delivery[] = [];
  for (;;) {
    const after = found.at(-1)?.position ?? 0;
    const next =
      which === "next"
        ? deliveries.next(agent, 1, after, 1e9)
        : deliveries.nextAnswers(agent, after, 1e9);
    if (next.length === 0) return found;
    found.push(...next);
  }
}

function expectToHold(deliveries: Deliveries, expected: Delivery[]): void {
  for (const agent of AGENTS) {
    const own = expected.filter((one) => one.agent === agent);
    expect(waiting(deliveries, agent)).toEqual(own);
    expect(waiting(deliveries, agent, "answers")).toEqual(own.filter(({ answer }) => answer));
    expect(deliveries.countFor(agent)).toBe(own.length);
  }
  expect(deliveries.bytes).toBe(expected.reduce((sum, { bytes }) => sum + bytes, 0));
  expect(deliveries.messagesBetween(0, 1e9)).toEqual(new Set(expected.map((one) => one.message)));
  expect(deliveries.lastPosition()).toBe(expected.at(-1)?.position ?? 0);
}

test("Promise 7: exactly what is unacknowledged waits, across rollbacks and restarts", () => {
  const step = fc.record({
    kind: fc.constantFrom("add", "add", "add", "acknowledge", "drop", "leave", "commit", "restart"),
    agent: fc.constantFrom(...AGENTS),
    every: fc.integer({ min: 1, max: 4 }),
    isUndone: fc.nat(4).map((n) => n === 0),
  });
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), (steps) => {
    const store = new Store(":memory:");
    const sent: Delivery[] = [];
    let [deliveries, expected] = [new Deliveries(store), [] as Delivery[]];
    for (const { kind, agent, every, isUndone } of steps) {
      if (kind === "commit" || kind === "restart") store.flush();
      if (kind === "restart") deliveries = new Deliveries(store);
      const change = (tx) => {
        let after = expected;
        if (kind === "add") {
          sent.push(delivery(sent.length + 1, agent));
          deliveries.add(tx, sent.at(-1));
          after = [...expected, sent.at(-1)];
        } else if (kind === "acknowledge") {
          const some = sent.filter(({ position }) => position % (every + 1) === 0);
          deliveries.remove(tx, some);
          after = expected.filter((one) => !some.includes(one));
        } else if (kind === "drop") {
          deliveries.dropOldest(tx, { agent, account: "cyd", droppable: 1 });
          const oldest = expected.find((one) => one.agent === agent);
          after = expected.filter((one) => one !== oldest);
        } else if (kind === "leave") {
          deliveries.removeFor(tx, agent);
          after = expected.filter((one) => one.agent !== agent);
        }
        if (isUndone) throw new Error("undone");
        expected = after;
      };
      if (isUndone) expect(() => store.write(change)).toThrow("undone");
      else store.write(change);
      expectToHold(deliveries, expected);
    }
    store.close();
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("mail that another process removes is gone, and the rest comes once", async () => {
  const folder = mkdtempSync(join(tmpdir(), "interlock-"));
  const [hub, command] = [new Store(join(folder, "db")), new Store(join(folder, "db"))];
  onTestFinished(() => {
    for (const store of [command, hub]) store.close();
    rmSync(folder, { recursive: true });
  });
  const deliveries = new Deliveries(hub);
  const mail = [delivery(1, "ada"), delivery(2, "bob"), delivery(3, "ada"), delivery(4, "ada")];
  for (const one of mail.slice(0, 3)) hub.write((tx) => deliveries.add(tx, one));
  hub.flush();
  const outside = new Deliveries(command);
  command.write((tx) => outside.removeFor(tx, "bob"));
  command.flush();
  hub.write((tx) => deliveries.add(tx, mail[3]));
  await hub.committed();
  expectToHold(deliveries, [mail[0], mail[2], mail[3]]);
});

test("Promise 7: mail that is sent in answer to a rollback is kept, and the undone mail is not", () => {
  const store = new Store(":memory:");
  const deliveries = new Deliveries(store);
  const failing = (tx) => {
    deliveries.add(tx, delivery(1));
    tx.afterCommit(undefined, () => store.write((next) => deliveries.add(next, delivery(2))));
    throw new Error("undone");
  };
  expect(() => store.writeAfterChecks((tx) => tx.sql("SELECT 1") && failing(tx))).toThrow("undone");
  store.flush();
  expectToHold(new Deliveries(store), [delivery(2)]);
  expectToHold(deliveries, [delivery(2)]);
});
