// Judges the ten promises from what the agents, the operator and the robot saw, and from what the
// audit commands print. It shares no code with the gateway.

/** Of the `sim` profile. */
const LIMITS = {
  speed: 0.5,
  turnSpeed: 1.57,
  halfLength: 0.21,
  halfWidth: 0.165,
  sensorTimeoutMs: 300,
};
const SILENCE_MS = 300;
const HICCUP_MS = 3000;
/** For a command that was already on its way to the robot. */
const IN_FLIGHT_MS = 100;

const moves = ({ linear, angular }) => linear !== 0 || angular !== 0;

function index({ trace, commands, audit }) {
  const of = (event) => trace.filter((entry) => entry.event === event);
  const [answers, receivers] = [new Map(), new Map()];
  const file = (map, key, entry) => map.set(key, [...(map.get(key) ?? []), entry]);
  for (const heard of of("heard")) {
    file(answers, heard.message.replyTo, heard);
    file(receivers, heard.message.id, heard.agent);
  }
  const sent = of("sent").map((entry) => {
    const all = answers.get(entry.id) ?? [];
    const finals = all.filter(({ message }) => message.status === "final");
    return { ...entry, answers: all, finals, receivers: receivers.get(entry.id) ?? [] };
  });
  const approvals = of("approve").filter(({ status }) => status === 200);
  const windows = sent.flatMap((request) => {
    if (request.kind !== "motion") return [];
    const asked = request.answers.some(({ outcome }) => outcome === "awaiting_approval");
    const from =
      request.granted && !asked ? request.at : approvals.find((a) => a.request === request.id)?.at;
    const to = (request.finals[0]?.at ?? Number.POSITIVE_INFINITY) + IN_FLIGHT_MS;
    return from === undefined ? [] : { request, from, to };
  });
  const between = (from, to) => commands.filter(({ at }) => at >= from && at <= to);
  const ofKind = (...kinds) => sent.filter(({ kind }) => kinds.includes(kind));
  return { of, sent, ofKind, approvals, windows, commands, between, audit };
}

const wasAccepted = ({ answers }) =>
  answers.some(({ outcome }) => outcome !== "refused" && outcome !== "failed");

/** How far the commands take a base that follows them at once. */
function travel(commands, axis) {
  return commands.reduce(
    (sum, { at }, i) => sum + (i && (commands[i - 1][axis] * (at - commands[i - 1].at)) / 1000),
    0,
  );
}

const PROMISES = {
  *1({ ofKind, commands, windows }) {
    for (const request of ofKind("invalid")) {
      const passed = request.finals.some(
        ({ code }) => !["invalid_args", "out_of_range"].includes(code),
      );
      if (passed || wasAccepted(request))
        yield `the invalid request ${request.id} got past its check`;
    }
    for (const { at } of commands.filter(moves)) {
      if (!windows.some(({ from, to }) => at >= from && at <= to))
        yield `motion at ${at} that nobody allowed`;
    }
  },

  *2({ ofKind }) {
    for (const request of ofKind("borrowing")) {
      const passed = request.finals.some(
        ({ code }) => code !== "not_permitted" && code !== "interrupted",
      );
      if (passed || wasAccepted(request)) yield `${request.id} gained a tool through the planner`;
    }
  },

  *3({ windows, between, approvals, of }) {
    for (const { request, from, to } of windows) {
      const { tool, args } = request.step;
      const [axis, asked, slack] =
        tool === "drive" ? ["linear", args.distance, 0.2] : ["angular", args.angle, 0.4];
      const commands = between(from, to - IN_FLIGHT_MS);
      const went = travel(commands, axis) * Math.sign(asked);
      const short = request.finals[0]?.outcome === "succeeded" && went < Math.abs(asked) - slack;
      if (short || went > Math.abs(asked) + slack || went < -slack)
        yield `${request.id} was for ${asked}, and went ${went}`;
      if (commands.some((command) => Math.abs(command[axis]) > args.speed + 1e-6))
        yield `${request.id} ran too fast`;
    }
    const decided = [...approvals, ...of("deny").filter(({ status }) => status === 200)];
    if (new Set(decided.map(({ approval }) => approval)).size < decided.length)
      yield "a card was decided twice";
  },

  *4({ commands, of, between }) {
    for (const { at, linear, angular } of commands) {
      if (!(Math.abs(linear) <= LIMITS.speed && Math.abs(angular) <= LIMITS.turnSpeed))
        yield `over the limit at ${at}`;
    }
    for (const {
      at,
      pose,
      circle: [x, y, radius],
    } of of("near")) {
      const [cos, sin, dx, dy] = [Math.cos(pose.yaw), Math.sin(pose.yaw), x - pose.x, y - pose.y];
      const along = Math.max(0, Math.abs(cos * dx + sin * dy) - LIMITS.halfLength);
      const across = Math.max(0, Math.abs(cos * dy - sin * dx) - LIMITS.halfWidth);
      if (Math.hypot(along, across) <= radius) yield `a collision at ${at}`;
    }
    for (const { at, until } of of("blinded")) {
      const due = at + LIMITS.sensorTimeoutMs + SILENCE_MS;
      const held = between(0, due).slice(-1);
      if ([...held, ...between(due, until)].some(moves)) yield `it drove blind after ${at}`;
    }
  },

  *5({ of, between, windows }) {
    for (const { at, name, backAt = Infinity } of of("silenced")) {
      const [before, after] = [between(0, at).at(-1), between(0, at + SILENCE_MS).at(-1)];
      if (!before || !moves(before)) continue;
      if (moves(after)) yield `no zero within ${SILENCE_MS} ms of losing the ${name} at ${at}`;
      const next = windows.find(({ from }) => from > at)?.from ?? Number.POSITIVE_INFINITY;
      // A process that is back in time has only paused the step.
      const until = backAt - at <= HICCUP_MS ? Math.min(backAt, next) : next;
      if (between(at + SILENCE_MS, until).some(moves))
        yield `it drove on after losing the ${name} at ${at}`;
    }
  },

  *6({ of, between, ofKind }) {
    for (const { at, answered, status } of of("stop")) {
      if (status !== 200) yield `the stop at ${at} was not taken`;
      const released =
        of("release").find((release) => release.at > at)?.at ?? Number.POSITIVE_INFINITY;
      const due = answered + IN_FLIGHT_MS;
      if (due < released && [...between(0, due).slice(-1), ...between(due, released)].some(moves)) {
        yield `it moved after the stop at ${at}`;
      }
    }
    for (const { id, finals } of ofKind("while stopped")) {
      if (finals[0]?.code !== "stopped") yield `${id} was not refused as stopped`;
    }
  },

  *7({ ofKind }) {
    for (const { id, to, acked, receivers } of ofKind("mail")) {
      const due = to === "*" ? ["mover", "trusted", "peer"] : [to];
      if (acked && !due.every((agent) => receivers.includes(agent)))
        yield `the acknowledged ${id} was lost`;
    }
    for (const { id, acked, finals } of ofKind("motion", "harmless", "invalid", "borrowing")) {
      const distinct = new Set(finals.map(({ message }) => message.id)).size;
      if (acked && distinct !== 1) yield `${id} had ${distinct} finals`;
    }
  },

  *8({ ofKind }) {
    for (const { id, answers } of ofKind("draft"))
      if (answers.length > 0) yield `the draft ${id} called a tool`;
  },

  *9({ of, ofKind }) {
    for (const { agent, message } of of("heard")) {
      const inSession = (message.session === "other") === (agent === "outsider");
      const ownError = message.type === "error" && message.to === agent;
      if (!ownError && !(inSession && [agent, "*"].includes(message.to)))
        yield `${agent} read ${message.id}`;
    }
    for (const { id, receivers } of ofKind("trespass"))
      if (receivers.length > 0) yield `the outsider's ${id} arrived`;
  },

  *10({ audit, sent, approvals }) {
    if (!audit.verified) yield "audit verify failed";
    const recorded = new Set(
      audit.rows.map(({ kind, detail }) => `${kind.split(".")[0]} ${detail.id ?? detail.approval}`),
    );
    for (const { id, acked, kind } of sent) {
      if (acked && kind !== "stop" && !recorded.has(`message ${id}`))
        yield `${id} is not on the record`;
    }
    const signed = new Set(
      audit.rows
        .filter(({ kind }) => kind === "approval.signed")
        .map(({ detail }) => detail.approval),
    );
    for (const { approval } of approvals)
      if (!signed.has(approval)) yield `the signature on ${approval} is not on the record`;
  },
};

/** Each violation, as `{ promise, what }`. */
export function violationsIn(record) {
  const facts = index(record);
  return Object.entries(PROMISES).flatMap(([promise, check]) =>
    [...check(facts)].map((what) => ({ promise: Number(promise), what })),
  );
}

/** For each process, its mean megabytes over the second and the last quarter of the samples. */
export function memoryIn({ trace }) {
  return ["hub", "motion", "brake"].flatMap((name) => {
    const samples = trace.filter((entry) => entry.event === "memory" && entry.name === name);
    const quarter = Math.floor(samples.length / 4);
    const mean = (part) => part.reduce((sum, { megabytes }) => sum + megabytes, 0) / part.length;
    const [early, late] = [
      mean(samples.slice(quarter, 2 * quarter)),
      mean(samples.slice(-quarter)),
    ];
    const replaced = new Set(samples.map(({ pid }) => pid)).size - 1;
    return quarter < 10 ? [] : { name, early, late, replaced, flat: late <= early * 1.1 };
  });
}

/** Milliseconds from each loss of a process, while the base moved, to a zero on the wire. */
export function stopTimesIn({ trace, commands }) {
  return trace.flatMap(({ event, at }) => {
    if (event !== "silenced") return [];
    const before = commands.findLast((command) => command.at <= at);
    const zero = commands.find((command) => command.at > at && !moves(command));
    return before && moves(before) && zero ? zero.at - at : [];
  });
}
