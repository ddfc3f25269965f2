import { isStoreError, type Store } from "./store.js";

/**
 * A table that is kept in memory, and read again when it may have changed. While the database
 * cannot be read the last reading stands, so that whoever was known can still stop the robot.
 */
export class Cached<T> {
  private last: T | undefined;
  private isStale = true;

  constructor(
    store: Pick<Store, "onStale">,
    private readonly read: () => T,
  ) {
    store.onStale(() => this.drop());
  }

  get value(): T {
    if (!this.isStale) return this.last as T;
    try {
      this.last = this.read();
      this.isStale = false;
    } catch (error) {
      if (this.last === undefined || !isStoreError(error)) throw error;
    }
    return this.last;
  }

  drop(): void {
    this.isStale = true;
  }
}
