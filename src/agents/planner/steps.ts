import type { Pose } from "../../geometry/pose.js";
import { MAX_STEPS, type Step } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { SLOWLY, TURNING } from "./cues.js";
import type { Grounding } from "./grounding.js";
import type { Line, Move } from "./language.js";
import type { PlanningContext } from "./planning-context.js";
import { type Clause, clauseAt, type Mention } from "./reading.js";
import { listPlaces } from "./replies.js";

/** The steps of one line, and where the instruction asks for them. */
interface Part {
  steps: Step[];
  at: number;
  clause: Clause;
}

const part = ({ at, clause }: Mention, ...steps: Step[]): Part => ({ steps, at, clause });
const SPEED_KINDS = { drive: "speed", turn: "turnRate" } as const;

/** Makes steps of the model's lines. Units, signs and repeats are worked out here. */
export class StepBuilder {
  private readonly parts: Part[] = [];

  constructor(
    private readonly grounding: Grounding,
    private readonly context: PlanningContext,
  ) {}

  add(line: Line): void {
    const { verb } = line;
    if (verb === "forward" || verb === "back") this.parts.push(this.drive(line));
    else if (verb === "left" || verb === "right" || verb === "turn")
      this.parts.push(this.turn(line));
    else if (verb === "around") this.parts.push(this.turnAround());
    else if (verb === "go") this.parts.push(this.goTo(line));
    else if (verb === "again") this.again();
    else if (verb === "undo") this.parts.push(this.undo());
    // The rest add no step. "… and stop" needs no latch, as every motion ends at rest, and a clause
    // that is left without a step is asked about in the end.
  }

  /** A step with a tool that has no verb of its own. */
  use({ tool, at }: Line & { verb: "use" }, args: Step["args"]): void {
    if (this.parts.some((other) => other.at === at)) this.grounding.unsure();
    const clause = clauseAt(this.grounding.reading.clauses, at);
    this.parts.push({ steps: [{ tool: tool.name, args }], at, clause });
  }

  finish(): Step[] {
    this.applySpeeds();
    for (const times of this.grounding.unclaimed("times")) this.repeat(times);
    this.grounding.requireComplete(this.parts);
    const steps = this.steps();
    if (steps.length > MAX_STEPS) throw tooLong();
    return steps.length > 0 ? steps : this.grounding.unsure();
  }

  private steps(): Step[] {
    return this.parts.flatMap(({ steps }) => steps);
  }

  private drive({ verb, of }: Move): Part {
    const { grounding } = this;
    if (!of) return grounding.ask("How far should I drive?", "要走多远？");
    const length = grounding.claimCopy(of);
    const way = grounding.beside(length, "forward", "back");
    if ((way && way.kind !== verb) || (length.value < 0 && (way || verb === "back"))) {
      grounding.ask(
        `Should I drive ${of.text} forwards or backwards?`,
        `${of.text} 是前进还是后退？`,
      );
    }
    if (way) grounding.claim(way);
    grounding.requireMotion(length);
    const distance = verb === "back" ? -length.value : length.value;
    return part(length, { tool: "drive", args: { distance: tidy(distance) } });
  }

  private turn({ verb, of }: Move): Part {
    const { grounding } = this;
    const whichWay = () => grounding.ask("Should I turn left or right?", "向左转还是向右转？");
    const turned = (at: Mention, angle: number) => {
      grounding.requireMotion(at);
      return part(at, { tool: "turn", args: { angle } });
    };
    const sign = verb === "right" ? -1 : 1;
    if (!of) {
      if (verb === "turn") whichWay();
      const side = grounding.claim(grounding.unclaimed(verb as "left" | "right")[0]);
      if (/[@#]/.test(side.clause.text) && !TURNING.test(side.clause.text)) grounding.unsure();
      const around = grounding.beside(side, "around");
      return turned(side, sign * (around && grounding.claim(around) ? Math.PI : Math.PI / 2));
    }
    const amount = grounding.claimCopy(of);
    const angle = amount.kind === "number" ? (amount.value * Math.PI) / 180 : amount.value;
    const side = grounding.beside(amount, "left", "right");
    // Half a turn ends the same either way, and a negative angle is to the right.
    const needsNoSide = angle < 0 || Math.abs(Math.sin(angle)) < 0.01;
    if (side ? side.kind !== verb || angle < 0 : verb !== "turn" || !needsNoSide) whichWay();
    for (const cue of [side, grounding.beside(amount, "around")]) if (cue) grounding.claim(cue);
    return turned(amount, sign * angle);
  }

  private turnAround(): Part {
    const { grounding } = this;
    const around = grounding.claimWord("around");
    grounding.requireMotion(around);
    const side = grounding.beside(around, "left", "right");
    const angle = side && grounding.claim(side).kind === "right" ? -Math.PI : Math.PI;
    return part(around, { tool: "turn", args: { angle } });
  }

  private goTo({ of }: Move): Part {
    const { grounding } = this;
    const copies = grounding.unclaimed("place", "point").some(({ text }) => text === of?.text);
    const target = of && copies ? grounding.claimCopy(of) : undefined;
    if (!target || grounding.isOtherPlace(target)) {
      const known = listPlaces(this.context.places, grounding.say);
      return grounding.ask(`Which place do you mean? ${known}`, `你指的是哪个地点？${known}`);
    }
    grounding.requireMotion(target);
    const args =
      target.kind === "place" ? { place: target.text } : { x: target.value, y: target.y };
    return part(target, { tool: "go_to", args });
  }

  private again(): void {
    const { grounding, parts } = this;
    // "… and do that four times" is the count's to repeat.
    if (parts.length > 0 && grounding.unclaimed("times").length > 0) return;
    const steps = parts.length > 0 ? this.steps() : this.context.earlier?.steps;
    if (!steps) grounding.ask("What should I do again?", "要重复什么？");
    else parts.push(part(grounding.claimWord("again"), ...structuredClone(steps)));
  }

  private undo(): Part {
    const { grounding, parts } = this;
    const { earlier, observation } = this.context;
    const here = observation?.localized ? observation.pose : undefined;
    const steps =
      parts.length > 0
        ? wayBack(this.steps(), here)
        : earlier?.succeeded && earlier.steps && wayBack(earlier.steps, earlier.from);
    if (!steps) return grounding.ask("Where should I go back to?", "要回到哪里？");
    return part(grounding.claimWord("undo"), ...steps);
  }

  /** A speed is for the steps of its own clause, or for all of them if that clause has none. */
  private applySpeeds(): void {
    const { grounding } = this;
    const stepsFor = (clause: Clause) => {
      const own = this.parts.filter((p) => p.clause === clause);
      return (own.length > 0 ? own : this.parts).flatMap(({ steps }) => steps);
    };
    const setSpeed = (steps: Step[], speedOf: (tool: string) => number) => {
      if (steps.some(({ tool }) => tool === "go_to")) {
        grounding.ask(
          "I cannot choose my speed on the way to a place. Should I go at the usual one?",
          "前往地点时无法指定速度。按正常速度去吗？",
        );
      }
      for (const step of steps)
        if (step.tool in SPEED_KINDS) step.args.speed = tidy(speedOf(step.tool));
    };
    for (const clause of grounding.reading.clauses.filter(({ text }) => SLOWLY.test(text))) {
      setSpeed(stepsFor(clause), (tool) => topSpeed(this.context, tool) / 2);
    }
    for (const [tool, kind] of Object.entries(SPEED_KINDS)) {
      for (const speed of grounding.unclaimed(kind)) {
        const steps = stepsFor(speed.clause).filter((step) => [tool, "go_to"].includes(step.tool));
        if (steps.length > 0) setSpeed(steps, () => grounding.claim(speed).value);
      }
    }
  }

  /** A count in a step's clause repeats that step, and one that stands alone repeats all before it. */
  private repeat(times: Mention): void {
    const own = this.parts.filter(({ clause }) => clause === times.clause);
    const repeated = own.length > 0 ? own : this.parts.filter(({ at }) => at < times.at);
    const last = repeated.at(-1);
    if (!last || !Number.isInteger(times.value) || times.value < 1) return;
    const once = repeated.flatMap(({ steps }) => steps);
    if (once.length * this.grounding.claim(times).value > MAX_STEPS) throw tooLong();
    for (let i = 1; i < times.value; i++) last.steps.push(...once);
  }
}

const tooLong = () => new Refusal("out_of_range", `a plan has at most ${MAX_STEPS} steps`);

/** 3 feet is 0.9144 m, and not 0.9144000000000001. */
const tidy = (value: number) => Number(value.toPrecision(12));

/** Infinite for a tool that the requester lacks. */
export function topSpeed({ tools }: Pick<PlanningContext, "tools">, tool: string): number {
  const properties = tools.find(({ name }) => name === tool)?.schema.properties;
  return (
    (properties as { speed?: { maximum?: number } })?.speed?.maximum ?? Number.POSITIVE_INFINITY
  );
}

/** Drives and turns are retraced. After anything else, it takes the pose that they began at. */
function wayBack(steps: Step[], from: Pose | undefined): Step[] | undefined {
  if (steps.every(({ tool }) => tool in SPEED_KINDS)) {
    return steps.toReversed().map(({ tool, args }) => {
      const amount = tool === "drive" ? "distance" : "angle";
      return { tool, args: { ...args, [amount]: -Number(args[amount]) } };
    });
  }
  const wentSomewhere = steps.some(({ tool }) => tool === "go_to");
  return from && wentSomewhere ? [{ tool: "go_to", args: { ...from } }] : undefined;
}
