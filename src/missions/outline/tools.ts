/** The gateway's own tools in plain words. */
import type { Expression } from "../syntax/tree.js";
import { listed, rounded } from "../text.js";

/** A call's arguments, as its sentence needs them. Whatever a sentence reads counts as shown. */
export interface ArgumentWords {
  has(field: string): boolean;
  /** Its value, if it is a number that the source gives. */
  number(field: string): number | undefined;
  words(field: string): string;
}

const measured = (args: ArgumentWords, field: string, unit: string) =>
  `${args.words(field)} ${unit}`;
const optional = (args: ArgumentWords, field: string, words: () => string) =>
  args.has(field) ? words() : "";
const inDegrees = (radians: number) =>
  `${rounded(Number(((radians * 180) / Math.PI).toPrecision(5)))}°`;

function angle(args: ArgumentWords, field: string): string {
  const radians = args.number(field);
  return radians === undefined ? measured(args, field, "rad") : inDegrees(radians);
}

function duration(args: ArgumentWords, field: string): string {
  const seconds = args.number(field);
  if (seconds && seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds && seconds > 60 && seconds % 60 === 0
    ? `${seconds / 60} min`
    : measured(args, field, "s");
}

const timeout = (args: ArgumentWords) =>
  optional(args, "timeout", () => `, for up to ${duration(args, "timeout")}`);

const withCamera = (args: ArgumentWords) =>
  optional(args, "camera", () => ` with the camera ${args.words("camera")}`);

/** Each returns false if the arguments do not fit its sentence, and a general wording is used. */
const SENTENCES: Record<string, (args: ArgumentWords) => string | false> = {
  drive(args) {
    if (!args.has("distance")) return false;
    const metres = args.number("distance");
    const way =
      metres === undefined
        ? measured(args, "distance", "m")
        : `${rounded(Math.abs(metres))} m ${metres < 0 ? "backwards" : "forwards"}`;
    return `drive ${way}${optional(args, "speed", () => ` at ${measured(args, "speed", "m/s")}`)}`;
  },
  turn(args) {
    if (!args.has("angle")) return false;
    const radians = args.number("angle");
    const way =
      radians === undefined
        ? `by ${angle(args, "angle")}`
        : `${inDegrees(Math.abs(radians))} ${radians < 0 ? "right" : "left"}`;
    return `turn ${way}${optional(args, "speed", () => ` at ${angle(args, "speed")}/s`)}`;
  },
  go_to(args) {
    if (!args.has("place") && !(args.has("x") && args.has("y"))) return false;
    return [
      `go to ${args.has("place") ? args.words("place") : `(${measured(args, "x", "m")}, ${measured(args, "y", "m")})`}`,
      optional(args, "yaw", () => `, facing ${angle(args, "yaw")}`),
      optional(args, "avoid", () => `, avoiding ${args.words("avoid")}`),
      optional(
        args,
        "patience",
        () => `, waiting up to ${duration(args, "patience")} for a way to clear`,
      ),
    ].join("");
  },
  face: (args) =>
    args.has("place")
      ? `turn to face ${args.words("place")}`
      : args.has("heading") && `turn to a heading of ${angle(args, "heading")}`,
  observe: () => "read the robot's state",
  snapshot: (args) => `take a picture${withCamera(args)}`,
  look: (args) =>
    args.has("question") && `look${withCamera(args)}, and ask a model ${args.words("question")}`,
  arm_move: () => "move the arm",
  wait: (args) => args.has("seconds") && `wait ${duration(args, "seconds")}`,
  wait_until(args) {
    if (!args.has("reading") || !args.has("field")) return false;
    const tests = Object.entries({ above: "above ", below: "below ", equals: "" })
      .filter(([field]) => args.has(field))
      .map(([field, word]) => word + args.words(field));
    const is = tests.length > 0 ? listed(tests) : "there";
    return `wait until ${args.words("field")} of the tool ${args.words("reading")} is ${is}${timeout(args)}`;
  },
  places: () => "list the places",
  nearest: (args) =>
    `find the nearest ${args.has("places") ? `of ${args.words("places")}` : "place"}`,
  ask: (args) =>
    args.has("question") &&
    `ask a person ${args.words("question")}${optional(args, "choices", () => `, with the choices ${args.words("choices")}`)}${timeout(args)}`,
  tell: (args) => args.has("text") && `tell the requester ${args.words("text")}`,
  now: () => "read the time",
};

export function toolSentence(tool: string, args: ArgumentWords): string | false {
  return Object.hasOwn(SENTENCES, tool) && (SENTENCES[tool]?.(args) ?? false);
}

/** The value of arithmetic on literals and units, such as `2 * feet`. */
export function constantNumber(node: Expression): number | undefined {
  if (node.kind === "literal") return typeof node.value === "number" ? node.value : undefined;
  if (node.kind === "unary" && node.operator === "-") {
    const value = constantNumber(node.value);
    return value === undefined ? undefined : -value;
  }
  if (node.kind !== "binary") return undefined;
  const right = constantNumber(node.right);
  const left = right === undefined ? undefined : constantNumber(node.left);
  if (left === undefined || right === undefined) return undefined;
  return (
    { "+": left + right, "-": left - right, "*": left * right, "/": left / right } as Record<
      string,
      number
    >
  )[node.operator];
}
