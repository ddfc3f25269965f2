// A stop's answer can wait out an outage in the gateway's mailbox, and an operator can release the
// stop meanwhile. The robots here are played by the test, which holds each answer back.
import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { Fleet } from "../dist/client/fleet/fleet.js";
import { describeWith } from "./support/needs.js";
import { PYTHON, PYTHON_ENV } from "./support/python.js";

const DELAYS = [
  [2900, ["rover"]],
  [3100, []],
];

test.for(DELAYS)("an answer after %i ms confirms %j", async ([delay, confirmed]) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const stop = () => new Promise((resolve) => setTimeout(resolve, delay, { outcome: "succeeded" }));
  const fleet = new Fleet({ robots: new Map([["rover", () => ({ stop })]]) });
  const report = fleet.stop({ timeout: 4 });
  await vi.advanceTimersByTimeAsync(5000);
  expect((await report).confirmed).toEqual(confirmed);
});

const PYTHON_STOP = `
import json, sys
from concurrent.futures import Future
from unittest.mock import patch
import interlock_fleet

now = [0]

def begin(*args, **options):
    now[0] += int(sys.argv[1]) / 1000
    answer = Future()
    answer.set_result({"outcome": "succeeded"})
    return answer, None

with patch("interlock_fleet.Client") as Client, patch("time.monotonic", lambda: now[0]):
    Client.return_value.configure_mock(robot="rover", state={}, closed=False, begin=begin)
    fleet = interlock_fleet.Fleet(["rover.json"], timeout=0)
    print(json.dumps(fleet.stop(timeout=0)["confirmed"]))
`;

describeWith(PYTHON, "in Python", () => {
  test.for(DELAYS)("an answer after %i ms confirms %j", ([delay, confirmed]) => {
    const printed = execFileSync("python3", ["-c", PYTHON_STOP, delay], { env: PYTHON_ENV });
    expect(JSON.parse(printed)).toEqual(confirmed);
  });
});
