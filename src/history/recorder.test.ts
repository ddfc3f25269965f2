import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { tmpdir } from "node:os";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { SIM } from "../../test/support/unit-gateway.js";
import { STILL } from "../geometry/velocity.js";
import { recordsOn } from "../identity/records.js";
import { Pacer } from "../router/pacer.js";
import { Store } from "../store/store.js";
import { History } from "./history.js";
import { AFTER_MS, BEFORE_MS, LONGEST_MS, QUIET_MS, Recorder } from "./recorder.js";
import { saveReplay } from "./save-replay.js";

const LIDAR = { code: "sensor_fault", reason: "the lidar has been silent for over 0.5 s" };
const BLOCKED = { code: "blocked", reason: "something is in the way" };
const BUMPER = { kind: "bumper", reason: "the bumper is pressed" };
const WELL = { pose: { x: 0, y: 0, yaw: 0 }, velocity: STILL, fault: null, held: null, path: [] };

/** A robot whose reports the test makes, five times a second. */
function setUp({ megabytes = 4096, minFreeMegabytes = 0 } = {}) {
  let now = 0;
  const clock = { monotonic: () => now, wall: () => Date.UTC(2027, 0, 1) + now };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock, megabytes);
  const pacer = new Pacer(clock);
  const history = new History(records, pacer);
  const robot = new EventEmitter();
  const warnings = [];
  const parts = {
    ...{ records, pacer, replays: history.replays, site: { zones: {} }, disk: tmpdir() },
    config: { ...SIM, health: { minFreeMegabytes } },
    log: { warn: ({ cause }) => warnings.push(cause) },
  };
  const recorder = new Recorder({ robot, history, clock, save: (one) => saveReplay(parts, one) });
  const pass = (milliseconds, state = {}, hazards = []) => {
    for (const end = now + milliseconds; now < end; hazards = []) {
      now += 200;
      robot.state = state && { ...WELL, points: Float64Array.of(now / 1000, 1), ...state };
      robot.trace = { at: now, isDriving: history.moving.length > 0, commands: [], near: [] };
      robot.trace.hazards = hazards.map((hazard) => ({ at: now, ...hazard }));
      robot.emit("state");
    }
  };
  const job = () => {
    const line = history.begin({ kind: "job", askers: [{ id: "ada" }], what: "Drive" });
    line.start({}, true);
    return line;
  };
  /** Ends the recording, and gives the history's lines with their whole replays, oldest first. */
  const kept = async () => {
    await recorder.stop();
    await records.budgets.enforce();
    const { lines } = await history.page({}, undefined, 1000);
    const read = ({ id }) => JSON.parse(gunzipSync(history.replays.require(id)).toString());
    return lines.reverse().map((line) => ({ ...line, replays: line.replays.map(read) }));
  };
  return { records, pass, job, kept, warnings };
}

test("a block is kept with the seconds round it, for the job that ran", async () => {
  const { pass, job, kept } = setUp();
  pass(60_000);
  job();
  pass(20_000, { held: BLOCKED });
  const [{ replays }] = await kept();
  expect(replays).toMatchObject([
    {
      at: "2027-01-01T00:00:50.200Z",
      seconds: (BEFORE_MS + AFTER_MS) / 1000,
      incidents: [{ t: BEFORE_MS / 1000, kind: "block", reason: BLOCKED.reason }],
    },
  ]);
  expect(replays[0].frames[0]).toMatchObject({ t: 0, points: [50.2, 1] });
});

test("a bump names the replay, and the hold that follows is no second incident", async () => {
  const { pass, job, kept } = setUp();
  job();
  pass(1000, { held: BLOCKED });
  pass(1000);
  pass(1000, { held: { code: "blocked", reason: BUMPER.reason } }, [BUMPER]);
  const [{ replays }] = await kept();
  expect(replays).toMatchObject([
    { kind: "bump", incidents: [{ kind: "block" }, { kind: "bump" }] },
  ]);
});

test("the seconds before the motion process fell silent are kept", async () => {
  const { pass, kept } = setUp();
  pass(3000);
  pass(200, null);
  const [{ title, replays }] = await kept();
  expect(title).toBe("The motion process fell silent");
  expect(replays[0].frames).toHaveLength(16);
});

test("a sensor that is not up yet at the start is no incident, nor is a base's own limit", async () => {
  const { pass, kept } = setUp();
  pass(3000, { fault: LIDAR });
  pass(3000, {}, [{ kind: "limit", reason: "it will not reverse" }]);
  expect(await kept()).toEqual([]);
});

test("a flapping fault is kept once in ten minutes", async () => {
  const { pass, kept } = setUp();
  for (let passed = 0; passed < 1.5 * QUIET_MS; passed += 2000) {
    pass(1000);
    pass(1000, { fault: LIDAR });
  }
  expect((await kept()).map(({ replays }) => replays.length)).toEqual([1, 1]);
});

test("endless blocks make replays of bounded length", async () => {
  const { pass, job, kept } = setUp();
  job();
  for (let i = 0; i < 60; i++) {
    pass(1000);
    pass(1000, { held: BLOCKED });
  }
  const [{ replays }] = await kept();
  expect(Math.max(...replays.map(({ seconds }) => seconds))).toBeLessThanOrEqual(LONGEST_MS / 1000);
  expect(replays.flatMap(({ incidents }) => incidents)).toHaveLength(60);
});

test("faults that fill the budget push out older faults, and no bump", async () => {
  const { records, pass, job, kept } = setUp({ megabytes: 0.25 });
  pass(1000, {}, [BUMPER]);
  for (let i = 0; i < 20; i++) {
    pass(20_000);
    const line = job();
    pass(1000, { fault: LIDAR });
    line.end({});
  }
  await kept();
  const rows = records.store.sql("SELECT kind, bytes FROM replays").all();
  expect(rows[0].kind).toBe("bump");
  expect(rows.length).toBeLessThan(21);
  expect(rows.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(
    records.budgets.of("replays"),
  );
});

test("on a disk that is nearly full, the line is kept and the replay is not", async () => {
  const { pass, kept, warnings } = setUp({ minFreeMegabytes: 1e12 });
  pass(1000, {}, [BUMPER]);
  expect(await kept()).toMatchObject([{ title: "The bumper is pressed", replays: [] }]);
  expect(warnings).toEqual(["the disk is nearly full, or failing"]);
});
