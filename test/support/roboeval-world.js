// A building with people and things in it, behind the stand-in tools of the RoboEval tasks.
import { ToolFailure } from "../../dist/missions/execute.js";

/** Where the requester is, and where the robot begins. */
export const START = "start";

const takes = (field, description) => ({
  type: "object",
  properties: { [field]: { type: "string", description } },
  required: [field],
  additionalProperties: false,
});

/** What an integrator would add to the gateway's own tools, as `describe` would list them. */
export const STAND_IN_TOOLS = [
  {
    name: "is_here",
    description:
      'Look for a thing, or for a "person", in the room that the robot is in. Returns true or false.',
    schema: takes("thing", "what to look for"),
  },
  {
    name: "say",
    description: "Speak to whoever is in the room.",
    schema: takes("text", "the words"),
  },
  {
    name: "pick_up",
    description: "Pick a thing up. The robot holds one at a time.",
    schema: takes("thing", "its name"),
  },
  {
    name: "put_down",
    description: "Put down the thing that the robot holds.",
    schema: takes("thing", "its name"),
  },
].map((tool) => ({ ...tool, risk: "normal" }));

export const TOOL_NAMES = [
  "go_to",
  "places",
  "ask",
  "tell",
  "wait",
  ...STAND_IN_TOOLS.map(({ name }) => name),
];

const same = (a, b) =>
  String(a)
    .toLowerCase()
    .replace(/^(an?|the|my) /, "") === b;

/**
 * `rooms` maps each place but the start to `{ things?, person?, arrivals? }`.
 * A person is a function from a question to a pattern, and gives the first choice that fits it.
 * `arrivals` are people who come one at a time, each after a wait, and leave once they are asked.
 *
 * `call` answers a mission's calls. `trace` has each call that succeeded, with the place `at`
 * which it ended and its `result`.
 */
export function standInWorld(rooms) {
  const places = [START, ...Object.keys(rooms)];
  const things = Object.fromEntries(
    places.map((place) => [place, [...(rooms[place]?.things ?? [])]]),
  );
  const coming = Object.fromEntries(
    places.map((place) => [place, [...(rooms[place]?.arrivals ?? [])]]),
  );
  const arrived = {};
  const world = { places, things, trace: [], at: START, held: undefined, call };
  const personHere = () => rooms[world.at]?.person ?? arrived[world.at];
  const fail = (code, reason) => {
    throw new ToolFailure(code, reason);
  };

  const tools = {
    places: () => places,
    // The only coordinates that a mission can know are those at which it began.
    go_to({ place = START }) {
      world.at =
        places.find((name) => same(place, name)) ?? fail("not_found", `there is no place ${place}`);
    },
    wait() {
      arrived[world.at] ??= coming[world.at].shift();
    },
    is_here: ({ thing }) =>
      /person|people|someone|anyone|visitor/i.test(thing)
        ? personHere() !== undefined
        : things[world.at].some((name) => same(thing, name)),
    ask({ question, choices }) {
      const wanted = personHere()?.(String(question)) ?? fail("timeout", "nobody answered");
      arrived[world.at] = undefined;
      if (!choices) return wanted.source.split("|")[0].replace(/\\b|[\^$]/g, "");
      return choices.find((choice) => wanted.test(choice)) ?? fail("timeout", "no choice fitted");
    },
    say() {},
    tell() {},
    pick_up({ thing }) {
      const index = things[world.at].findIndex((name) => same(thing, name));
      if (index < 0 || world.held) fail("tool_failed", `it cannot pick up ${thing} here`);
      [world.held] = things[world.at].splice(index, 1);
    },
    put_down({ thing }) {
      if (!world.held || !same(thing, world.held)) fail("tool_failed", `it does not hold ${thing}`);
      things[world.at].push(world.held);
      world.held = undefined;
    },
  };

  function call({ tool, args }) {
    if (!Object.hasOwn(tools, tool)) fail("not_found", `there is no tool ${tool}`);
    const result = tools[tool](args);
    world.trace.push({ tool, args, at: world.at, result });
    return result;
  }
  return world;
}
