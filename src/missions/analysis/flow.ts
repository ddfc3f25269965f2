/**
 * The control flow of the abstract interpretation. It follows all paths through a mission at once,
 * by forking the state at each branch and joining the states after it.
 */
import { MAX_CALLS } from "../bounds.js";
import { Meter } from "../runtime/meter.js";
import { opened, type Possible, UNDEFINED, union } from "./possible.js";
import { joinProgress, type Progress } from "./progress.js";
import { joinShapes, type Shape, weightOf } from "./shapes.js";
import type { Tally } from "./tally.js";

/** Everything that may be true at one point of the mission. */
export interface State {
  /** False in unreachable code, as after a jump or a certain error. */
  reached: boolean;
  values: (Possible | undefined)[];
  shapes: (Shape | undefined)[];
  progress: Progress;
}

export type JumpKind = "break" | "continue" | "return" | "throw";

/** The work budget of one analysis, in steps. It amounts to a few milliseconds. */
const FUEL = 20_000;
/** The fraction of the remaining fuel that may be spent on unrolling one loop. */
const UNROLLING_SHARE = 0.7;
/**
 * After this many rounds of a loop of unknown length, a value that still changes is widened to
 * "anything".
 */
const PRECISE_ROUNDS = 3;

/** Unrolling is given up after this many rounds in a row in which no condition could be decided. */
const BLIND_ROUNDS = 64;

export class OutOfFuel extends Error {}

function widened(a: Possible, b: Possible): Possible {
  const both = union(a, b);
  return both === a ? a : opened(both);
}

export class Flow {
  readonly meter = new Meter();
  state: State;
  /**
   * The states of the paths that took a break, continue, return or throw, until its target is
   * reached.
   */
  jumps: Partial<Record<JumpKind, State>> = {};
  /** True while only one path has been possible, so that every call so far is certain. */
  isSure = true;
  /** How many `try`s, and how many loops of unknown length, are around this point. */
  tries = 0;
  unknownLoops = 0;
  /**
   * How often this point is expected to run, from the counts of loops that were too long to unroll.
   */
  expectedRounds = 1;
  /** How many tests have had a known answer. */
  decisions = 0;
  private readonly uncountable = new Set<object>();

  constructor(private readonly tally: Pick<Tally, "start" | "peak">) {
    this.state = { reached: true, values: [], shapes: [], progress: tally.start };
  }

  spend(steps: number): void {
    this.meter.spent += steps;
    if (this.meter.spent > FUEL) throw new OutOfFuel();
  }

  copy(state = this.state): State {
    this.spend(2 + (state.values.length + state.shapes.length) / 64);
    return { ...state, values: state.values.slice(), shapes: state.shapes.slice() };
  }

  /** Joins `other` into `state`, and returns whether that added a possibility to any value. */
  private absorb(state: State, other: State | undefined, merge = union): boolean {
    if (!other?.reached) return false;
    if (!state.reached) {
      Object.assign(state, this.copy(other));
      return true;
    }
    const { values, shapes } = state;
    this.spend(
      3 + other.progress.calls.size / 2 + (other.values.length + other.shapes.length) / 32,
    );
    let changed = false;
    for (let slot = 0; slot < Math.max(values.length, other.values.length); slot++) {
      const [ours = UNDEFINED, theirs = UNDEFINED] = [values[slot], other.values[slot]];
      if (ours === theirs) continue;
      this.spend(2 + (ours.options.length + theirs.options.length) / 8);
      values[slot] = merge(ours, theirs);
      changed ||= values[slot] !== ours;
    }
    for (let cell = 0; cell < other.shapes.length; cell++) {
      const [ours, theirs] = [shapes[cell], other.shapes[cell]];
      if (!theirs || ours === theirs) continue;
      if (ours) this.spend(3 + 4 * (weightOf(ours) + weightOf(theirs)));
      const both = ours ? joinShapes(ours, theirs, merge) : theirs;
      const grows =
        merge === widened && both.kind === "list" && ours?.kind === "list" && both.most > ours.most;
      shapes[cell] = grows ? { ...both, most: Number.POSITIVE_INFINITY } : both;
      changed ||= both !== ours;
    }
    state.progress = joinProgress(state.progress, other.progress);
    return changed;
  }

  join(other: State | undefined): void {
    this.absorb(this.state, other);
  }

  /** Follows `yes` and `no`, or only the one that `holds` picks. */
  branch<T>(holds: boolean | undefined, yes: () => T, no: () => T): T[] {
    if (holds !== undefined) {
      this.decisions++;
      return [holds ? yes() : no()];
    }
    this.isSure = false;
    const before = this.copy();
    const first = yes();
    const afterYes = this.state;
    this.state = before;
    const second = no();
    this.join(afterYes);
    return [first, second];
  }

  /**
   * Jumps if `holds` is true. If it is undefined, both the jump and the fall-through are followed.
   */
  jumpIf(holds: boolean | undefined, kind: JumpKind): void {
    if (holds === false) this.decisions++;
    if (holds === false || !this.state.reached) return;
    if (holds === undefined) this.isSure = false;
    const waiting = this.jumps[kind];
    if (waiting) this.absorb(waiting, this.state);
    else this.jumps[kind] = this.copy();
    if (holds) this.state.reached = false;
  }

  /** Outside a `try`, a throw ends the mission, and what it has done so far is already counted. */
  mayThrow(): void {
    if (this.tries > 0) this.jumpIf(undefined, "throw");
  }

  /** Follows `body`, and makes its end the target of the jumps of this kind inside it. */
  landing(kind: JumpKind, body: () => void): void {
    const outer = this.jumps[kind];
    this.jumps[kind] = undefined;
    body();
    this.join(this.jumps[kind]);
    this.jumps[kind] = outer;
  }

  /**
   * Follows a loop, which `round` leaves with a "break" jump. A short loop is unrolled. Otherwise
   * `round` gets no index, and is repeated until the state reaches a fixed point. The loop's calls
   * are then allowed for `expected` rounds, or as often as the default limits allow if that is
   * more.
   */
  loop(
    node: object,
    round: (index: number | undefined) => void,
    mayBeCounted = true,
    expected = 1,
  ): void {
    this.landing("break", () => {
      if (mayBeCounted && !this.uncountable.has(node) && this.unroll(node, round)) return;
      const outer = this.expectedRounds;
      // A count above MAX_CALLS can never be reached, so it is treated like an endless loop.
      if (expected > 1 && outer * expected <= MAX_CALLS) this.expectedRounds *= expected;
      this.settle(round);
      this.expectedRounds = outer;
    });
  }

  private unroll(node: object, round: (index: number) => void): boolean {
    const entry = this.copy();
    const jumps = Object.entries(this.jumps).map(([kind, state]) => [
      kind,
      state && this.copy(state),
    ]);
    const { peak } = this.tally;
    const enough = this.meter.spent + (FUEL - this.meter.spent) * UNROLLING_SHARE;
    for (let index = 0, blind = 0; this.state.reached; index++) {
      this.spend(1);
      if (this.meter.spent > enough || blind > BLIND_ROUNDS) {
        this.uncountable.add(node);
        this.tally.peak = peak;
        this.state = entry;
        this.jumps = Object.fromEntries(jumps);
        return false;
      }
      const { decisions } = this;
      round(index);
      blind = this.decisions > decisions ? 0 : blind + 1;
    }
    return true;
  }

  /**
   * Repeats a loop of unknown length until its state reaches a fixed point. It exits by "break".
   */
  settle(round: (index: undefined) => void): void {
    this.isSure = false;
    this.unknownLoops++;
    const head = this.state;
    const progress = { ...head.progress, lastAt: undefined };
    for (let rounds = 0, changed = true; changed; rounds++) {
      head.progress = progress;
      this.state = this.copy(head);
      round(undefined);
      changed = this.absorb(head, this.state, rounds < PRECISE_ROUNDS ? union : widened);
    }
    this.state.reached = false;
    this.unknownLoops--;
  }
}
