import { randomBytes } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { loadConfig, profileFile } from "../../src/config/load.js";
import type { Config } from "../../src/config/schema.js";
import { addDeviceTools } from "../../src/gateway/device-tools.js";
import { Gateway } from "../../src/gateway/gateway.js";
import { StopSwitch } from "../../src/gateway/stop-switch.js";
import type { Operator } from "../../src/identity/operators.js";
import { type Records, recordsOn } from "../../src/identity/records.js";
import type { Role, RoleInput } from "../../src/identity/roles.js";
import type { Envelope } from "../../src/protocol/envelope.js";
import type { Message } from "../../src/router/message.js";
import { Router } from "../../src/router/router.js";
import type { LatchRecord } from "../../src/store/stop-latch.js";
import { Store } from "../../src/store/store.js";
import { ScriptedRobot, type ScriptedStep } from "./scripted-robot.js";

export const OLGA: Operator = { name: "olga", role: "admin" };
export const SIM = loadConfig(profileFile("sim"));

export const box = (left: number, right: number) => [
  [left, -1],
  [right, -1],
  [right, 1],
  [left, 1],
];

export function latchInMemory() {
  let record: LatchRecord = { stopped: false, by: "test" };
  return {
    read: () => record,
    write(next: LatchRecord) {
      record = next;
    },
  };
}

/** The parts that a restart replaces, before they recover. What they store is added to `messages`. */
export function bootGateway(
  records: Records,
  config: Config,
  latch: ReturnType<typeof latchInMemory>,
  messages: Message[],
) {
  const router = new Router(records, config.limits);
  const robot = new ScriptedRobot();
  const gateway = new Gateway(config, router, robot, new StopSwitch(latch, robot, records));
  router.on("message", (message) => messages.push(message));
  addDeviceTools(gateway, config);
  return { router, robot, gateway };
}

/**
 * The real gateway and router on a database in memory, with a scripted robot and a clock that only
 * the test moves. `team` is `{ id: role }`, and all of them are in the session "ops".
 */
export function unitGateway(team: Record<string, Partial<RoleInput>> = { ada: {} }, config = SIM) {
  const time = { elapsed: 0 };
  const clock = { monotonic: () => time.elapsed, wall: () => Date.UTC(2027, 0, 1) + time.elapsed };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock);
  records.operators.add(OLGA, "test");
  records.sessions.add({ id: "ops", members: Object.keys(team) }, "test");
  for (const [id, role] of Object.entries(team)) {
    const tools = ["drive", "turn", "go_to", "observe"];
    records.roles.addRemote({ id, owner: `${id}-owner`, tools, ...role }, "test");
  }
  const messages: Message[] = [];
  const latch = latchInMemory();
  let { router, robot, gateway } = bootGateway(records, config, latch, messages);
  const timeIn = (seconds: number) => new Date(clock.wall() + seconds * 1000).toISOString();

  /** Resolves once the hub has nothing left to do. */
  async function settle(): Promise<void> {
    // A mission leaves the hub a turn between two slices of its work.
    for (let quiet = 0; quiet < 3; quiet = records.store.db.inTransaction ? 0 : quiet + 1) {
      await nextTurn();
    }
  }

  /** Sends a fresh final from ada to the gateway, unless `fields` say otherwise. */
  async function send(fields: Partial<Envelope>, cause?: Message) {
    const defaults = { id: `m${messages.length}`, from: "ada", to: "gateway", session: "ops" };
    const envelope = { ...defaults, status: "final", sentAt: timeIn(0), ...fields } as Envelope;
    const sender = records.roles.get(envelope.from) as Role;
    const message = router.write((tx) => router.route(tx, sender, envelope, cause));
    await settle();
    const answers = () =>
      messages
        .filter(({ replyTo, to }) => replyTo === message.id && to === message.from)
        .map(({ body }) => body as Record<string, unknown>);
    return { message, answers, last: () => answers().at(-1) };
  }

  const request = (tool: string, args = {}, fields: Partial<Envelope> = {}, cause?: Message) =>
    send({ type: "tool.request", body: { tool, args }, ...fields }, cause);

  /** Signs the request's newest card. */
  async function approve({ last }: Awaited<ReturnType<typeof send>>): Promise<void> {
    await gateway.approvals.approve(last()?.approval as string, OLGA);
    await settle();
  }

  const grant = (terms = {}) =>
    gateway.grants.add(
      { agent: "ada", tools: ["drive", "turn", "go_to"], until: timeIn(3600), ...terms },
      OLGA,
    );

  async function save(kind: "places" | "zones", name: string, value: unknown): Promise<void> {
    await gateway.site.save(kind, name, value, OLGA);
    await settle();
  }

  const mission = (source: string, body = {}, fields: Partial<Envelope> = {}) =>
    send({ type: "tool.request", body: { mission: source, ...body }, ...fields });

  /** Ends the running step, with the robot at its goal if it succeeds. */
  async function arrive(why?: unknown): Promise<void> {
    const running = robot.running as ScriptedStep;
    const { step } = running;
    if (step.kind === "go_to" && !why) robot.moveTo({ x: step.x, y: step.y, yaw: step.yaw ?? 0 });
    running.end(why);
    await settle();
  }

  /** As after a crash: the old parts are dropped as they are. `host` adds agents to the new router. */
  async function restart(host: (router: Router) => void = () => {}) {
    const { pose } = robot.state;
    ({ router, robot, gateway } = bootGateway(records, config, latch, messages));
    robot.moveTo(pose);
    host(router);
    await gateway.recover();
    router.recover();
    await settle();
    return { router, robot, gateway };
  }

  const parts = { records, router, gateway, robot, messages, time };
  return {
    ...parts,
    timeIn,
    settle,
    send,
    request,
    mission,
    approve,
    grant,
    save,
    arrive,
    restart,
  };
}

export type UnitGateway = ReturnType<typeof unitGateway>;
