import { type AnyNode, type CallExpression, type Program, parse } from "acorn";
import { functionName } from "../../missions/parse.js";
import { Refusal } from "../../protocol/problem.js";
import { placeCalled } from "./places.js";
import { type PlanningContext, parametersOf, toolNamed } from "./planning-context.js";
import { otherFunctions } from "./preamble.js";
import { modelsQuestion, Question, type Say, unknownPlace, whatToDo } from "./replies.js";
import { sourceOf, wayBack } from "./steps.js";
import {
  callOf,
  childrenOf,
  fieldOf,
  keyOf,
  nameOf,
  namesIn,
  textOf,
  variablesOf,
} from "./syntax.js";

/** Every unit is just a number to a mission, so "10 * seconds" would pass for 10 m. */
const DIMENSIONS: Record<string, RegExp> = {
  drive: /\b((centi|milli)?met(er|re)s|feet|inches|yards)\b/,
  turn: /\b(degrees|radians)\b/,
  wait: /\b(seconds|minutes|hours)\b/,
};

const hasForeignUnit = (amount: string, kind: string) =>
  Object.entries(DIMENSIONS).some(([other, units]) => other !== kind && units.test(amount));

/** A reading that nothing uses can only be meant as the answer to a question. */
const TOPIC_OF = new Map([
  ["battery_percent", "battery"],
  ["distance_ahead", "obstacles"],
  ["places", "places"],
]);

/**
 * The model writes the mission language with shorter calls, such as `turn_right(45 * degrees)` for
 * `turn({ angle: -45 * degrees })`. They take half the tokens, and leave it no sign to get wrong.
 */
export class Shorthand {
  private readonly program: Program;
  private readonly variables: ReturnType<typeof variablesOf>;

  /** Throws a SyntaxError. */
  constructor(
    private readonly source: string,
    private readonly context: PlanningContext,
    private readonly say: Say,
  ) {
    this.program = parse(source, { ecmaVersion: 2022, allowReturnOutsideFunction: true });
    this.variables = variablesOf(this.program);
  }

  /** For each statement that is one call, its name and its literal arguments. */
  get statements(): string[][] {
    return this.program.body.map((statement) => {
      const call = statement.type === "ExpressionStatement" ? statement.expression : undefined;
      if (call?.type !== "CallExpression") return [];
      if (this.isOwnTool(nameOf(call))) return [];
      const topic = TOPIC_OF.get(nameOf(call));
      if (topic) return ["answer", topic];
      return [nameOf(call), ...call.arguments.map((argument) => textOf(argument) ?? "")];
    });
  }

  /** The mission with every call spelt out. Throws a Question or a Refusal where the model gave one. */
  spellOut(): string {
    let depth = 0;
    const lines = this.write(this.program, []).split("\n");
    const indented = lines
      .map((line) => line.trim())
      .filter(Boolean)
      .map((line) => {
        if (line.startsWith("}")) depth = Math.max(0, depth - 1);
        return "  ".repeat(line.endsWith("{") ? depth++ : depth) + line;
      });
    return indented.join("\n");
  }

  /** An integrator's tool comes before a shorthand of the same name. */
  private isOwnTool(name: string): boolean {
    return otherFunctions(this.context.tools).includes(name);
  }

  private topSpeed(name: string): number {
    const tool = toolNamed(this.context, name);
    return (tool && parametersOf(tool).properties.speed?.maximum) ?? 0;
  }

  private write(node: AnyNode, outer: AnyNode[]): string {
    const path = [node, ...outer];
    const spelt = node.type === "CallExpression" ? this.call(node, path) : this.word(node, outer);
    if (spelt !== undefined) return spelt;
    let [text, at] = ["", node.start];
    for (const child of childrenOf(node)) {
      // The key and the value of `{ place }` are the same text.
      if (child.start < at) continue;
      text += this.source.slice(at, child.start) + this.write(child, path);
      at = child.end;
    }
    text += this.source.slice(at, node.end);
    if (node.type === "VariableDeclaration") {
      // A small model declares a counter with `const`, and does so again when told of the error.
      const names = namesIn(node.declarations.map(({ id }) => id));
      if (names.some((name) => this.variables.changed.includes(name)))
        return text.replace(/^const/, "let");
    }
    const isSeveral = node.type === "ExpressionStatement" && text.includes("\n");
    const isInBlock = outer[0]?.type === "Program" || outer[0]?.type === "BlockStatement";
    return isSeveral && !isInBlock ? `{\n${text}\n}` : text;
  }

  private word(node: AnyNode, [parent, grandparent]: AnyNode[]): string | undefined {
    if (node.type === "Identifier" && node.name === "slow" && parent?.type === "Property") {
      const call = this.source.slice(0, node.start).match(/(turn|drive)_\w+\([^\n]*$/)?.[1];
      return `${this.topSpeed(call ?? "drive") / 2}`;
    }
    // A list that is looped over or kept may hold places by their other names.
    const isKept = ["ForOfStatement", "VariableDeclarator"].includes(grandparent?.type ?? "");
    const text = parent?.type === "ArrayExpression" && isKept ? textOf(node) : undefined;
    const place = text && placeCalled(this.context.places, text);
    return place ? JSON.stringify(place) : undefined;
  }

  private call(node: CallExpression, path: AnyNode[]): string | undefined {
    const { say, context } = this;
    const name = nameOf(node);
    const [first, second] = node.arguments;
    const amount = first?.type === "ObjectExpression" ? undefined : first;
    const options = this.fields(amount ? second : first, path, name === "wait");
    const written = (otherwise: string) => (amount ? this.write(amount, path) : otherwise);
    const signed = (text: string) => {
      if (!/back|right/.test(name)) return text;
      if (text.startsWith("-")) throw new Refusal("invalid_args", `${name} takes no minus sign`);
      return /^[\w. *]+$/.test(text) ? `-${text}` : `-(${text})`;
    };
    const shorthand = this.isOwnTool(name) ? "" : name;
    const kind = /^(drive(?=_)|turn(?=_)|wait$)/.exec(shorthand)?.[0];
    if (kind && hasForeignUnit(written(""), kind)) {
      throw new Question(
        say(
          "Please give a distance for a drive, an angle for a turn, and a time for a wait.",
          "请为行驶给出距离，为转向给出角度，为等待给出时间。",
        ),
      );
    }
    switch (shorthand) {
      case "drive_forward":
      case "drive_back":
        if (!amount && !(Number(options.speed) > this.topSpeed("drive"))) {
          throw new Question(say("How far should I drive?", "要走多远？"));
        }
        // A speed that is out of range is refused, whatever the distance would have been.
        return callOf("drive", { distance: signed(written("0")), ...options });
      case "turn_left":
      case "turn_right":
        return callOf("turn", { angle: signed(written("90 * degrees")), ...options });
      case "turn_around":
        return callOf("turn", { angle: "180 * degrees", ...options });
      case "wait":
        if (options.at) {
          const stay = amount ? `\n${callOf("wait", { seconds: written("") })}` : "";
          return callOf("go_to", { place: options.at }) + stay;
        }
        if (first) return amount && this.positional(node, path);
        // A robot that has nothing more to do waits where it is.
        if (node.start === this.program.body.at(-1)?.start) return "";
        throw new Question(say("How long should I wait?", "要等多久？"));
      case "go_to":
        if (this.bareWord(amount) === "start") return this.wayBack(node);
        return amount && this.trip(this.place(amount, path), second, path);
      case "face":
        return amount && callOf("face", { place: this.place(amount, path) });
      case "nearest":
        return amount && callOf("nearest", { places: this.place(amount, path) });
      case "tell": {
        if (!second) return amount && this.positional(node, path);
        // Models give it several parts, as they would give console.log.
        const parts = node.arguments.map((part) => this.write(part, path));
        return callOf("tell", { text: `[${parts.join(", ")}].join(" ")` });
      }
      case "battery_percent":
        if (/^\s*[<>]=?\s*0\.\d/.test(this.source.slice(node.end))) {
          throw new Refusal("invalid_args", "battery_percent() is from 0 to 100");
        }
        return "(observe().battery * 100)";
      case "distance_ahead":
        // Null means that nothing is in range, and would compare as 0.
        return "(observe().distanceAhead ?? Infinity)";
      case "answer":
        return "observe()";
      case "stop":
        // Every motion ends at rest, so "… and stop" needs no latch, which only an operator can undo.
        return path.some(({ type }) => type === "IfStatement" || type === "CatchClause")
          ? "return"
          : "";
      case "again":
        if (context.earlier?.mission) return context.earlier.mission;
        throw new Question(say("What should I do again?", "要重复什么？"));
      case "undo":
        return this.wayBack(node);
      case "unknown_place":
        if (placeCalled(context.places, textOf(first) ?? "")) throw whatToDo(say);
        throw unknownPlace(textOf(first) ?? "", context.places, say);
      case "not_an_order":
        // As the other branch of a condition, it means that there is nothing to do.
        if (path.some(({ type }) => type === "IfStatement")) return "";
        throw whatToDo(say);
      case "clarify":
        throw modelsQuestion(textOf(first), context.places, say);
      case "refuse": {
        const tools = context.tools.map((tool) => tool.name).join(", ");
        const reason = say("I cannot do that with these tools: ", "用这些工具做不到：");
        throw new Refusal("cannot_plan", reason + tools);
      }
      default:
        return amount && this.positional(node, path);
    }
  }

  /** A name that is no variable of the program. */
  private bareWord(node?: AnyNode): string | undefined {
    const isBare = node?.type === "Identifier" && !this.variables.declared.includes(node.name);
    return isBare ? node.name : undefined;
  }

  private wayBack(call: CallExpression): string {
    const steps = wayBack(this.context, call.start === this.program.body[0]?.start);
    if (steps && call.arguments.length < 2) return sourceOf(steps);
    throw new Question(this.say("Where should I go back to?", "要回到哪里？"));
  }

  /** `via` and `via_one_of` become trips of their own, which keep out of the same places. */
  private trip(place: string, route: AnyNode | undefined, path: AnyNode[]): string {
    const { via, via_one_of: oneOf, via_any_but: but, ...options } = this.fields(route, path, true);
    if (but) options.avoid = options.avoid ? `[...${options.avoid}, ...${but}]` : but;
    const leg = (to: string) => callOf("go_to", { place: to, ...options });
    const stops = route && fieldOf(route, "via");
    const legs =
      stops?.type === "ArrayExpression"
        ? childrenOf(stops).map((stop) => leg(this.place(stop, path)))
        : via
          ? [textOf(stops) ? leg(via) : `for (const stop of ${via}) {\n${leg("stop")}\n}`]
          : [];
    if (oneOf) legs.push(leg(`nearest({ places: ${oneOf} })`));
    return [...legs.filter((one) => one !== leg(place)), leg(place)].join("\n");
  }

  /** A place or a list of them, each by its own name. */
  private place(node: AnyNode, path: AnyNode[]): string {
    if (node.type === "ArrayExpression") {
      return `[${childrenOf(node)
        .map((item) => this.place(item, path))
        .join(", ")}]`;
    }
    const { places, zones } = this.context;
    const word = this.bareWord(node);
    const text = textOf(node) ?? (word && placeCalled(places, word));
    if (text === undefined || zones?.includes(text)) return this.write(node, path);
    const name = placeCalled(places, text);
    if (name === undefined) throw unknownPlace(text, places, this.say);
    return JSON.stringify(name);
  }

  /** Arguments stand for the tool's parameters, the required ones first. An object holds the rest. */
  private positional(node: CallExpression, path: AnyNode[]): string | undefined {
    const tool = this.context.tools.find(({ name }) => functionName(name) === nameOf(node));
    if (!tool) return undefined;
    const { required, optional } = parametersOf(tool);
    const fields = node.arguments.map((argument, at) =>
      argument.type === "ObjectExpression" && at >= required.length
        ? this.fields(argument, path)
        : { [[...required, ...optional][at] ?? `argument${at + 1}`]: this.write(argument, path) },
    );
    return callOf(nameOf(node), Object.assign({}, ...fields));
  }

  private fields(node: AnyNode | undefined, path: AnyNode[], arePlaces = false) {
    const fields: Record<string, string> = {};
    for (const field of node?.type === "ObjectExpression" ? node.properties : []) {
      if (field.type !== "Property") throw new Refusal("invalid_args", "write each argument out");
      const inner = [field, ...path];
      fields[keyOf(field.key)] = arePlaces
        ? this.place(field.value, inner)
        : this.write(field.value, inner);
    }
    return fields;
  }
}
