/** A sensor that has never answered is asked this rarely, because asking may start a program. */
const ROUNDS_BETWEEN_SEARCHES = 12;
const ROUNDS_UNTIL_SILENT = 6;

/** The latest value of one sensor. A reading that hangs holds up nothing but the next of its own. */
export class Sampler<T> {
  value: T | undefined;
  private roundsWithoutValue = 0;
  private reading = false;

  constructor(private readonly read: () => Promise<T | undefined>) {}

  /** It has answered before, and no longer does. `value` is then its last answer. */
  get silent(): boolean {
    return this.value !== undefined && this.roundsWithoutValue > ROUNDS_UNTIL_SILENT;
  }

  async sample(): Promise<void> {
    const due = this.roundsWithoutValue++ % ROUNDS_BETWEEN_SEARCHES === 0;
    if (this.reading || (this.value === undefined && !due)) return;
    this.reading = true;
    const value = await this.read().catch(() => undefined);
    this.reading = false;
    if (value === undefined) return;
    this.value = value;
    this.roundsWithoutValue = 0;
  }
}
