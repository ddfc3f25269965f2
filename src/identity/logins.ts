import { isPlausibleTime } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import type { Operator } from "./operators.js";
import type { Records } from "./records.js";
import { hashSecret, newSecret } from "./secrets.js";

export const LINK_MINUTES = 10;
/** Two readings of the boot time that are further apart are from two boots, or a clock was set. */
const SAME_BOOT_MS = 5000;

interface Login {
  tokenHash: string;
  /** On the monotonic clock. */
  deadline: number;
}

const COLUMNS = "token_hash AS tokenHash, deadline";

const bootTime = ({ clock }: Records) => clock.wall() - clock.monotonic();

function loginFor({ operators, clock }: Records, name: string, minutes: number): Login {
  const tokenHash = operators.tokenHashOf(name);
  if (!tokenHash) throw new Refusal("not_found", `there is no operator "${name}"`);
  return { tokenHash, deadline: clock.monotonic() + minutes * 60_000 };
}

function insert(
  tx: Transaction,
  records: Records,
  kind: "link" | "browser",
  secret: string,
  login: Login,
): void {
  tx.sql("INSERT INTO logins VALUES (?, ?, ?, ?, ?)").run(
    hashSecret(secret),
    kind,
    login.tokenHash,
    login.deadline,
    bootTime(records),
  );
}

/**
 * Returns what follows the page's address in a link that logs one browser in. The code is in the
 * fragment, so no proxy logs it and no chat's link preview uses it up.
 */
export function addLoginLink(records: Records, name: string, by: string, minutes = LINK_MINUTES) {
  const code = newSecret();
  records.store.write((tx) => {
    insert(tx, records, "link", code, loginFor(records, name, minutes));
    records.audit.record("login.link", by, { name });
  });
  return `/#login=${code}`;
}

export function endAllLogins(tx: Transaction): void {
  tx.sql("DELETE FROM logins").run();
}

/** The browsers that are logged in. They outlive a restart of the gateway, but not of the box. */
export class Logins {
  /** Memory decides and the disk follows, so that a full disk keeps nobody from the stop button. */
  private readonly open = new Map<string, Login>();

  constructor(
    private readonly records: Records,
    readonly minutes: number,
  ) {
    const { store, clock } = records;
    const boot = bootTime(records);
    // Without a clock, every boot seems to be at the same time.
    const tolerance = isPlausibleTime(clock.wall()) ? SAME_BOOT_MS : -1;
    const sameBoot = "abs(boot - ?) <= ?";
    const rows = store.sql<Login & { id: string }>(
      `SELECT secret_hash AS id, ${COLUMNS} FROM logins WHERE kind = 'browser' AND ${sameBoot}`,
    );
    for (const { id, ...login } of rows.all(boot, tolerance)) this.open.set(id, login);
    store.writeEventually((tx) =>
      tx.sql(`DELETE FROM logins WHERE NOT ${sameBoot}`).run(boot, tolerance),
    );
  }

  /** Returns the secret for the browser's cookie. `how` is for the record. */
  begin({ name }: Operator, how: object): string {
    const { store, audit, clock } = this.records;
    const secret = newSecret();
    const login = loginFor(this.records, name, this.minutes);
    const now = clock.monotonic();
    for (const [id, { deadline }] of this.open) if (deadline <= now) this.open.delete(id);
    this.open.set(hashSecret(secret), login);
    store.writeEventually((tx) => {
      tx.sql("DELETE FROM logins WHERE deadline <= ?").run(now);
      if (this.open.has(hashSecret(secret))) insert(tx, this.records, "browser", secret, login);
      audit.record("login", name, how);
    });
    return secret;
  }

  operatorOf(secret: string): Operator | undefined {
    return this.holderOf(this.open.get(hashSecret(secret)));
  }

  end(secret: string, { name }: Operator): void {
    const { store, audit } = this.records;
    this.open.delete(hashSecret(secret));
    store.writeEventually((tx) => {
      tx.sql("DELETE FROM logins WHERE secret_hash = ?").run(hashSecret(secret));
      audit.record("logout", name);
    });
  }

  /** Uses the link up, and resolves with whom it was for. */
  async redeem(code: string): Promise<Operator | undefined> {
    const { store } = this.records;
    const thisLink = "FROM logins WHERE kind = 'link' AND secret_hash = ?";
    const link = store.sql<Login>(`SELECT ${COLUMNS} ${thisLink}`).get(hashSecret(code));
    if (!link) return undefined;
    store.write((tx) => tx.sql(`DELETE ${thisLink}`).run(hashSecret(code)));
    await store.committed();
    return this.holderOf(link);
  }

  private holderOf(login: Login | undefined): Operator | undefined {
    const { clock, operators } = this.records;
    if (!login || clock.monotonic() >= login.deadline) return undefined;
    return operators.withTokenHash(login.tokenHash);
  }
}
