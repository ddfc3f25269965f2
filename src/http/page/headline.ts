import type { Gateway } from "../../gateway/gateway.js";
import { isZero } from "../../geometry/velocity.js";
import { problemOf } from "../../protocol/problem.js";
import { positionInWords } from "../../protocol/progress-words.js";
import type { TrackedRequest } from "./activity.js";

/** What the robot is doing in a word, and why in one sentence. */
export interface Headline {
  state: "ready" | "moving" | "mission" | "charging" | "held" | "unable" | "stopping" | "stopped";
  why: string;
}

type Parts = Pick<Gateway, "stopSwitch" | "robot" | "devices" | "charging" | "missionLog"> & {
  approvals: { size: number };
};

const WHILE_CHARGING = {
  going: { state: "moving", why: "it goes to its charger" },
  charging: { state: "charging", why: "it may move again once it is charged" },
} as const;

/** A started mission is still under way while it waits for the approval of one of its calls. */
const isUnderWay = ({ status, mission }: TrackedRequest) =>
  status.outcome === "running" || (!!mission && status.outcome === "awaiting_approval");

export function headlineOf(gateway: Parts, runs: TrackedRequest[]): Headline {
  const { stopSwitch, robot, devices, charging } = gateway;
  const { state } = robot;
  if (stopSwitch.stopped) return afterStop(gateway);
  const holder = devices.holderOf("base");
  const underWay = runs.filter(isUnderWay);
  if (state && !state.fault && holder) {
    if (state.held) return { state: "held", why: state.held.reason };
    if (charging.status.state !== "idle") return WHILE_CHARGING[charging.status.state];
    const run = underWay.findLast(({ from }) => from === holder);
    return run
      ? whileRunning(run, state.still)
      : { state: "moving", why: `${holder} has the controls` };
  }
  try {
    devices.check({ devices: ["base"], requesters: [], needsPosition: true });
  } catch (error) {
    return { state: "unable", why: problemOf(error).reason };
  }
  const running = underWay.at(-1);
  if (running) return whileRunning(running, !!state?.still);
  if (state?.watchOnly && state.still) {
    return { state: "unable", why: "robot.watchOnly is set, so nothing is sent to the robot" };
  }
  if (!state?.still) return { state: "moving", why: "it moves, but not at the gateway's command" };
  if (state.held) {
    return { state: "held", why: `the last motion ended: ${state.held.reason}` };
  }
  if (gateway.missionLog.pausedId()) {
    return { state: "ready", why: "a mission is paused, and the queue waits for it" };
  }
  const waiting = (count: number, where: string) =>
    count > 0 && `${count === 1 ? "a request waits" : `${count} requests wait`} ${where}`;
  const queued = runs.filter(({ status }) => status.outcome === "queued");
  // The cards are counted, because the last news of an unapproved request may be that it is queued.
  const why =
    waiting(gateway.approvals.size, "for approval") || waiting(queued.length, "in the queue");
  return { state: "ready", why: why || "it is at rest" };
}

/**
 * The page says "stopped" only once odometry shows the robot at rest, not when the stop is latched.
 */
function afterStop({ stopSwitch: { by }, robot: { state } }: Parts): Headline {
  if (state?.still) return { state: "stopped", why: `it is at rest, stopped by ${by}` };
  const moves = state && !isZero(state.velocity);
  const doubt = moves ? "the robot is not at rest yet" : "nothing confirms that it is at rest";
  return { state: "stopping", why: `${by} pressed stop, but ${doubt}` };
}

/** A mission may stand still for long, and move again at any time. */
function whileRunning({ who, status, mission }: TrackedRequest, isStill: boolean): Headline {
  const name = who.replace(/^operator:/, "");
  const why =
    status.outcome === "running"
      ? `running ${positionInWords(status)} for ${name}`
      : `a call of ${name}'s mission waits for approval`;
  return { state: mission && isStill ? "mission" : "moving", why };
}
