import type { Records } from "../identity/records.js";
import { RateLimiter } from "../router/rate-limiter.js";

const FAILURES_PER_SECOND = 1;
const BURST = 10;
const HOLD_MS = 2000;
/** Past this many sources it starts afresh, so that its memory stays bounded. */
const MAX_SOURCES = 10_000;

/**
 * Slows down a source whose logins keep failing. Only failures pass through it, so a good agent
 * behind the same address always gets in. Passwords are too long to guess: this bounds the cost.
 */
export class LoginLimiter {
  private readonly sources = new Set<string>();
  private failures: RateLimiter;
  private readonly notices: RateLimiter;

  constructor(
    private readonly records: Pick<Records, "clock" | "audit">,
    private readonly via: string,
  ) {
    this.failures = this.freshLimiter();
    this.notices = new RateLimiter(records.clock, 1);
  }

  /** Calls `refuse` at once, or after a wait if the source is over its rate. */
  failed(address: string | undefined, refuse: (limited: boolean) => void): void {
    const source = address ?? "unknown";
    if (this.sources.add(source).size > MAX_SOURCES) {
      this.sources.clear();
      this.failures = this.freshLimiter();
    }
    if (this.failures.allows(source)) {
      refuse(false);
      return;
    }
    if (this.notices.allows("")) {
      this.records.audit.record("login.limited", "unknown", { via: this.via, source });
    }
    setTimeout(refuse, HOLD_MS, true).unref();
  }

  private freshLimiter(): RateLimiter {
    return new RateLimiter(this.records.clock, FAILURES_PER_SECOND, BURST);
  }
}
