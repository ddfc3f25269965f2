import { randomBytes, randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { recordsOn } from "../../src/identity/records.js";
import { Entrance } from "../../src/router/entrance.js";
import { Retention } from "../../src/router/retention.js";
import { Router } from "../../src/router/router.js";
import { Store } from "../../src/store/store.js";

export const DAY = 86_400_000;

/**
 * The router from source, on a database in memory and a clock that stands still. The remote agents
 * ada, bob and cyd are in the session "ops". The gateway answers every request with its own body.
 */
export function startRouter({ megabytes = 4096, ...limits } = {}) {
  const time = { wall: Date.UTC(2027, 0, 1), monotonic: 0 };
  const clock = { wall: () => time.wall, monotonic: () => time.monotonic };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock, megabytes);
  const { store, roles, sessions } = records;
  const members = ["ada", "bob", "cyd"];
  for (const id of members) roles.addRemote({ id, owner: "test" }, "test");
  sessions.add({ id: "ops", members }, "test");
  const all = {
    messagesPerSecond: 1e9,
    mailbox: 100_000,
    exchanges: 1e9,
    inboxItems: 100,
    ...limits,
  };
  const router = new Router(records, all);
  const [requests, stops] = [[], []];
  const gateway = router.host({ id: "gateway", type: "service", owner: "test" }, (request) => {
    requests.push(request);
    gateway.answer(request, { outcome: "succeeded", result: request.body });
  });
  const entrance = new Entrance(router, { ...all, stop: (by) => stops.push(by) });
  const retention = new Retention(router, 30);
  onTestFinished(() => {
    entrance.close();
    store.close();
  });

  /** Resolves once it is acknowledged, with the error if it is not. */
  const publish = (agent, payload) =>
    new Promise((settled) => {
      const text = typeof payload === "string" ? payload : JSON.stringify(payload);
      entrance.receive(agent, Buffer.from(text), settled);
    });

  const envelope = (from, fields) => ({
    ...{ id: randomUUID(), from, to: "gateway", session: "ops", status: "final" },
    ...{
      type: (fields.to ?? "gateway") === "gateway" ? "tool.request" : "message",
      body: {},
      ...fields,
    },
  });

  /** Connects an agent, and returns what it hears. It acknowledges what `handles` accepts. */
  function listen(agent, handles = () => true) {
    const heard = [];
    const close = router.mailboxes.open(agent, {
      send(payload, _session, delivered) {
        heard.push(JSON.parse(payload));
        if (handles(heard.at(-1))) delivered();
      },
    });
    return Object.defineProperty(heard, "close", { value: close });
  }

  const send = (from, fields = {}) => publish(from, envelope(from, fields));
  return {
    ...{ time, records, router, requests, stops, publish, envelope, listen, send },
    sendMany: (count, from, fields) =>
      Promise.all(
        Array.from({ length: count }, (_, i) =>
          send(from, typeof fields === "function" ? fields(i) : fields),
        ),
      ),
    pass(milliseconds) {
      time.wall += milliseconds;
      time.monotonic += milliseconds;
    },
    prune() {
      router.mailboxes.clearAcknowledged();
      return retention.prune();
    },
    count: (table) => store.sql(`SELECT count(*) FROM ${table}`).pluck().get(),
    audited: (kind) =>
      store.sql("SELECT detail FROM audit WHERE kind = ?").pluck().all(kind).map(JSON.parse),
  };
}
