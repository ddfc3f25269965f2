import { type Code, Refusal } from "../../protocol/problem.js";
import { MAX_INSTRUCTIONS, MAX_ITEMS, MAX_TEXT } from "../bounds.js";

export interface Call {
  tool: string;
  args: Record<string, unknown>;
  line: number;
}

/** A computation that can be suspended. It yields a tool call to be made, or undefined to pause. */
export type Work<T> = Generator<Call | undefined, T, unknown>;

/** Instructions between pauses: a few tenths of a millisecond. */
const SLICE = 500;
const CHARACTERS_PER_INSTRUCTION = 16;

/** Counts a run's work, and knows which line is doing it. */
export class Meter {
  line = 1;
  spent = 0;
  private slice = 0;

  spend(instructions: number): void {
    this.spent += instructions;
    this.slice += instructions;
    if (this.spent > MAX_INSTRUCTIONS) {
      this.limit(
        `the mission has used up its ${MAX_INSTRUCTIONS} instructions; does a loop never end?`,
      );
    }
  }

  /**
   * Counts work towards the next pause, without charging it to the mission's instruction budget.
   */
  elapse(instructions: number): void {
    this.slice += instructions;
  }

  /** True once in each slice. The caller must then yield. */
  pauseIsDue(): boolean {
    if (this.slice < SLICE) return false;
    this.slice = 0;
    return true;
  }

  /** Pays for reading so many characters. */
  scan(length: number): void {
    this.spend(Math.floor(length / CHARACTERS_PER_INSTRUCTION));
  }

  /** Pays for a string of this length, before it is made. */
  text(length: number): void {
    this.checkText(length);
    this.scan(length);
  }

  checkText(length: number): void {
    if (length > MAX_TEXT) this.limit(`a string may have at most ${MAX_TEXT} characters`);
  }

  /** Pays for making, or going through, a list or an object of this size. */
  items(count: number): void {
    this.checkItems(count);
    this.spend(count + 4);
  }

  checkItems(count: number): void {
    if (count > MAX_ITEMS) this.limit(`a list or an object may have at most ${MAX_ITEMS} items`);
  }

  limit(reason: string): never {
    this.end("limit_reached", reason);
  }

  /** Ends the mission. It cannot catch this. */
  end(code: Code, reason: string): never {
    throw new Refusal(code, `line ${this.line}: ${reason}`);
  }
}

/** Does bounded work that makes no call, without its pauses. */
export function withoutPauses<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
