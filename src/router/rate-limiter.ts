import type { Clock } from "../protocol/clock.js";

/** A token bucket for each key. */
export class RateLimiter {
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  constructor(
    private readonly clock: Clock,
    readonly perSecond: number,
    private readonly burst = Math.max(1, perSecond),
  ) {}

  allows(key: string): boolean {
    const now = this.clock.monotonic();
    const bucket = this.buckets.get(key) ?? { tokens: this.burst, at: now };
    this.buckets.set(key, bucket);
    const earned = ((now - bucket.at) / 1000) * this.perSecond;
    bucket.tokens = Math.min(this.burst, bucket.tokens + earned);
    bucket.at = now;
    if (bucket.tokens < 1) return false;
    bucket.tokens--;
    return true;
  }
}
