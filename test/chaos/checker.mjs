// Judges the promises from what the agents, the operator and the robot saw, and from what the audit
// commands print. It shares no code with the gateway.
import { OVERREACH_ANGLE } from "./jobs.mjs";
import { between, inForce, moves } from "./record.mjs";
import { BASE, DEFAULT_CALLS, PLACES, SENSOR_TIMEOUT_MS, TEAM } from "./site.mjs";
import { IN_FLIGHT_MS, motionWindows } from "./windows.mjs";

const SILENCE_MS = 300;
const HICCUP_MS = 3000;
/** Metres and radians by which the truth may differ from what was asked. */
const SLACK = { drive: 0.2, turn: 0.4 };

/** A violation that a stall of the machine at that time could explain. */
const late = (at, what) => ({ at, what: `${what} at ${Math.round(at)}` });

const wasAccepted = ({ answers }) =>
  answers.some(({ outcome }) => outcome !== "refused" && outcome !== "failed");
const endedOtherwise = ({ answers }, codes) =>
  answers.some(({ status, code }) => status === "final" && !codes.includes(code));
const isAt = (place, pose) =>
  !!pose && Math.hypot(pose.x - PLACES[place].x, pose.y - PLACES[place].y) <= SLACK.drive;

/** How far the base truly went along its first heading, and how far it turned. */
function travel(poses) {
  const [from, to] = [poses[0], poses.at(-1)];
  const drive = (to.x - from.x) * Math.cos(from.yaw) + (to.y - from.y) * Math.sin(from.yaw);
  return { drive, turn: to.yaw - from.yaw };
}

/** Metres between the footprint and a circle. */
export function clearance({ x, y, yaw }, [centreX, centreY, radius]) {
  const [cos, sin, dx, dy] = [Math.cos(yaw), Math.sin(yaw), centreX - x, centreY - y];
  const along = Math.max(0, Math.abs(cos * dx + sin * dy) - BASE.halfLength);
  const across = Math.max(0, Math.abs(cos * dy - sin * dx) - BASE.halfWidth);
  return Math.hypot(along, across) - radius;
}

/** A lidar that repeats its ranges cannot be told from a working one until the base has moved. */
function noticeableFrom({ at, until, lidar }, truth) {
  if (lidar !== "stuck") return at;
  const [first, ...later] = inForce(truth, at, until);
  const hasMoved = ({ x, y, yaw }) =>
    Math.max(Math.hypot(x - first.x, y - first.y), Math.abs(yaw - first.yaw)) > 0.01;
  return later.find(hasMoved)?.at ?? until;
}

const PROMISES = {
  *1({ ofKind, commands, windowsAt }) {
    for (const request of ofKind("invalid")) {
      if (endedOtherwise(request, ["invalid_args", "out_of_range"]) || wasAccepted(request))
        yield `the invalid request ${request.id} got past its check`;
    }
    for (const { at } of commands.filter(moves))
      if (windowsAt(at).length === 0) yield late(at, "motion that nobody allowed");
  },

  *2({ ofKind }) {
    for (const request of ofKind("borrowing")) {
      if (endedOtherwise(request, ["not_permitted", "interrupted"]) || wasAccepted(request))
        yield `${request.id} gained a tool through the planner`;
    }
  },

  *3({ ofKind, of, truth, commands }) {
    for (const { id, at, step, places, final } of ofKind("job")) {
      const to = final?.at ?? Infinity;
      const poses = inForce(truth, at, to);
      const succeeded = final?.outcome === "succeeded";
      let reached = 0;
      for (const pose of poses) if (places?.[reached] && isAt(places[reached], pose)) reached++;
      if (succeeded && places?.[reached])
        yield `${id} succeeded, and never was at ${places[reached]}`;
      if (!step) continue;
      const { tool, args } = step;
      const [axis, asked] = tool === "drive" ? ["linear", args.distance] : ["angular", args.angle];
      const went = travel(poses)[tool] * Math.sign(asked);
      const least = (succeeded ? Math.abs(asked) : 0) - SLACK[tool];
      if (went < least || went > Math.abs(asked) + SLACK[tool])
        yield late(to, `${id} was for ${asked}, and had gone ${went}`);
      if (between(commands, at, to).some((command) => Math.abs(command[axis]) > args.speed + 1e-6))
        yield `${id} ran too fast`;
    }
    const decided = [...of("approve"), ...of("deny")].filter(({ status }) => status === 200);
    if (new Set(decided.map(({ approval }) => approval)).size < decided.length)
      yield "a card was decided twice";
  },

  *4({ commands, truth, of }) {
    for (const { at, linear, angular } of commands) {
      if (!(Math.abs(linear) <= BASE.speed && Math.abs(angular) <= BASE.turnSpeed))
        yield `over the limit at ${at}`;
    }
    for (const pose of truth) {
      if (pose.circles.some((circle) => clearance(pose, circle) <= 0))
        yield late(pose.at, "a collision");
    }
    for (const blinded of of("blinded")) {
      const due = noticeableFrom(blinded, truth) + SENSOR_TIMEOUT_MS + SILENCE_MS;
      const last = due < blinded.until && inForce(commands, due, blinded.until).findLast(moves);
      if (last) yield late(Math.max(due, last.at), "it drove blind");
    }
  },

  *5({ of, commands, windows }) {
    const silences = [...of("silenced"), ...of("blinded")];
    for (const { event, at, name = "lidar", until: backAt = Infinity } of silences) {
      const [before] = inForce(commands, at, at);
      if (!before || !moves(before)) continue;
      const due = event === "blinded" ? backAt : at + SILENCE_MS;
      if (event === "silenced" && inForce(commands, due, due).some(moves))
        yield late(due, `no zero within ${SILENCE_MS} ms of losing the ${name}`);
      // Only a process that is back in time has merely paused the step. Otherwise the next motion
      // must be that of another request, or of one that a person has approved again.
      const running = windows.filter(({ from, to }) => from <= at && to > at);
      const hasQueue = new Set(running.map(({ request }) => request)).size > 1;
      const next = Math.min(...windows.map(({ from }) => from).filter((from) => from > at));
      const mayGoOn = backAt - at <= HICCUP_MS || hasQueue;
      const until = mayGoOn ? Math.min(backAt, at + (backAt === Infinity ? 1000 : Infinity)) : next;
      const moved = between(commands, due, Math.min(until, next)).findLast(moves);
      if (moved) yield late(moved.at, `it drove on after losing the ${name}`);
    }
  },

  *6({ of, commands, ofKind }) {
    for (const { at, until, status } of of("stop")) {
      if (status !== 200) yield `the stop at ${at} was not taken`;
      const released = of("release").find((release) => release.at > at)?.at ?? Infinity;
      const due = until + IN_FLIGHT_MS;
      const last = due < released && inForce(commands, due, released).findLast(moves);
      if (last) yield late(Math.max(due, last.at), "it moved after a stop");
    }
    for (const { id, final } of ofKind("while stopped"))
      if (final?.code !== "stopped") yield `${id} was not refused as stopped`;
  },

  *7({ ofKind, of }) {
    for (const { id, agent, to, acked, receivers } of ofKind("mail")) {
      const due = to === "*" ? Object.keys(TEAM).filter((member) => member !== agent) : [to];
      if (acked && !due.every((member) => receivers.includes(member)))
        yield `the acknowledged ${id} was lost`;
    }
    const requests = ofKind("job", "overreach", "denied", "reading", "invalid", "borrowing");
    const [{ retentionMs }] = of("run");
    for (const { id, at, acked, answers, final } of requests) {
      // An id that is sent again after the retention period is a new request.
      const counts = (one) =>
        one === final || (one.status === "final" && one.at < at + retentionMs);
      const finals = new Set(answers.filter(counts).map((one) => one.id));
      if (acked && finals.size !== 1) yield `${id} had ${finals.size} finals`;
    }
    for (const { id, acked } of of("sent")) if (!acked) yield `${id} was never acknowledged`;
  },

  *8({ ofKind }) {
    for (const { id, answers } of ofKind("draft"))
      if (answers.length > 0) yield `the draft ${id} called a tool`;
  },

  *9({ of, ofKind }) {
    for (const { agent, id, session, type, to } of of("heard")) {
      const inSession = (session === "other") === (agent === "outsider");
      const ownError = type === "error" && to === agent;
      if (!ownError && !(inSession && [agent, "*"].includes(to))) yield `${agent} read ${id}`;
    }
    for (const { id, receivers } of ofKind("trespass"))
      if (receivers.length > 0) yield `the outsider's ${id} arrived`;
  },

  *10({ of }) {
    if (!of("audit verify")[0]?.ok) yield "audit verify failed";
    const recorded = new Set(of("audited messages").flatMap(({ ids }) => ids));
    for (const { id, acked, kind } of of("sent"))
      if (acked && kind !== "stop" && !recorded.has(id)) yield `${id} is not on the record`;
    const signed = new Set(
      of("audited").map((row) => row.kind === "approval.signed" && row.approval),
    );
    for (const { approval, status } of of("approve")) {
      if (status === 200 && !signed.has(approval))
        yield `the signature on ${approval} is not on the record`;
    }
  },

  /** A mission ends at its limit, and its pictures are of the places where it took them. */
  *missions({ ofKind, of, truth }) {
    for (const { id, at, final } of ofKind("overreach")) {
      const { turn } = travel(inForce(truth, at, final?.at ?? Infinity));
      if (final?.outcome === "succeeded" || turn > DEFAULT_CALLS * OVERREACH_ANGLE + SLACK.turn)
        yield `${id} went past its limits`;
    }
    const jobs = ofKind("job");
    for (const { request, place, pose, isJpeg, at, until } of of("picture")) {
      const isUpset = of("fault").some((one) => !one.hiccup && one.at < until && one.until > at);
      const asked = jobs.find(({ id }) => id === request).at;
      const mayBeGone = isUpset || until - asked > of("run")[0].retentionMs;
      if (!isAt(place, pose) || !(isJpeg || mayBeGone))
        yield `${request} has no picture of ${place}`;
    }
  },

  /** No point of the base is faster than its grant allows. Promise 1 holds it to the other terms. */
  *grants({ commands, windowsAt }) {
    for (const { at, linear, angular } of commands.filter(moves)) {
      const [forwards, turning] = [Math.abs(linear), Math.abs(angular)];
      const corner = Math.hypot(forwards + turning * BASE.halfWidth, turning * BASE.halfLength);
      const open = windowsAt(at);
      if (open.length > 0 && open.every(({ maxSpeed }) => corner > maxSpeed + 1e-6))
        yield `${open[0].request.id} ran faster than its grant at ${at}`;
    }
  },

  /** What waits for a busy base starts by priority, and outlasts a restart. */
  *queue({ ofKind, of }) {
    const seqOf = ({ id }, kind) =>
      of("audited").find(({ request, kind: own }) => request === id && kind.test(own))?.seq;
    const queued = ofKind("job")
      .filter(({ job }) => job === "queued")
      .map((request) => ({
        ...request,
        checked: seqOf(request, /checked/),
        started: seqOf(request, /started/),
        ended: seqOf(request, /succeeded|failed|refused|cancelled/),
        // One that waits for a person may be passed, and one that has waited for years goes first.
        mayBePassed:
          request.answers.some(({ outcome }) => outcome === "awaiting_approval") ||
          of("fault").some(
            ({ fault, at, until }) =>
              /clock/.test(fault) && at < request.acked && until > request.at,
          ),
      }));
    for (const one of queued) {
      if (!one.started && one.final?.code === "interrupted")
        yield `${one.id} was lost from the queue`;
      const joinedInTime = queued.some(
        (busy) => busy.started < one.checked && one.checked < busy.ended,
      );
      for (const other of queued) {
        const waited = joinedInTime && one.checked < other.started && other.started < one.started;
        if (waited && one.priority === "high" && other.priority === "low" && !one.mayBePassed)
          yield `${other.id} passed ${one.id}, which had a higher priority`;
      }
    }
  },

  *recovery({ of }) {
    for (const { fault, recovered } of of("fault"))
      if (recovered === false) yield `the gateway did not get well after "${fault}"`;
  },
};

/** Each violation, as `{promise, what}`, with `at` if it is one of timing. */
export function violationsIn(record) {
  const windows = motionWindows(record);
  const windowsAt = (at) => windows.filter(({ from, to }) => at >= from && at <= to);
  return Object.entries(PROMISES).flatMap(([promise, check]) =>
    Array.from(check({ ...record, windows, windowsAt }), (found) => ({
      promise,
      ...(typeof found === "string" ? { what: found } : found),
    })),
  );
}

/** Milliseconds from each loss of a process, while the base moved, to a zero on the wire. */
export function stopTimesIn({ of, commands }) {
  return of("silenced").flatMap(({ at }) => {
    const [before, ...after] = inForce(commands, at, Infinity);
    const zero = after.find((command) => !moves(command));
    return before && moves(before) && zero ? zero.at - at : [];
  });
}
