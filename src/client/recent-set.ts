/** Many times the mail that the gateway can have unacknowledged, which is all that it sends again. */
const GENERATION = 10_000;

/** Remembers the latest keys. Two generations keep the memory bounded. */
export class RecentSet {
  private recent = new Set<string>();
  private older = new Set<string>();

  has(key: string): boolean {
    return this.recent.has(key) || this.older.has(key);
  }

  add(key: string): void {
    if (this.recent.add(key).size < GENERATION) return;
    [this.older, this.recent] = [this.recent, new Set()];
  }
}
