import type { Records } from "../../identity/records.js";
import type { Result } from "../../protocol/plan.js";
import type { Message } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import type { MissionLog, StoredMission } from "../missions/mission-log.js";
import { endedWith } from "../missions/tracked-mission.js";

interface Parts {
  records: Records;
  router: Router;
  port: Port;
  missionLog: Pick<MissionLog, "put">;
}

/** Tells a requester how its job ended, and writes the audit row for that. */
export class Finals {
  constructor(private readonly parts: Parts) {}

  /** Sends a request's one final answer. `alongside` runs in the transaction that stores it. */
  answer(
    request: Message,
    result: Result,
    tools?: string[],
    alongside?: (tx: Transaction) => void,
  ): void {
    this.parts.port.answer(request, result, (tx) => {
      alongside?.(tx);
      this.audit(request, result, tools);
    });
  }

  /** Stores and announces the end of a resumed mission, whose request has no final left to send. */
  endResumed(
    request: Message,
    result: Result,
    tools: string[],
    alongside: (tx: Transaction) => void,
  ): void {
    this.parts.records.store.writeEventually((tx) => {
      alongside(tx);
      this.audit(request, result, tools);
    });
    this.announce(request, result);
  }

  /** Ends a mission that a restart cut off, and sends its final answer if one is still due. */
  endCutOff(stored: StoredMission, result: Result): void {
    const { router, records, missionLog } = this.parts;
    const ended = endedWith(stored, result, records.clock.wall());
    const request = router.log.is(stored.request) ? router.carryOn(stored.request.seq) : undefined;
    if (request) this.answer(request, result, undefined, (tx) => missionLog.put(tx, ended));
    else {
      records.store.writeEventually((tx) => missionLog.put(tx, ended));
      if (!router.requests.isOpen(stored.request.seq)) this.announce(stored.request, result);
    }
  }

  private audit({ id, from, chain, task }: Message, result: Result, tools?: string[]): void {
    const code = result.outcome === "succeeded" ? undefined : result.code;
    const detail = { request: id, chain, tools, code, mission: result.mission };
    this.parts.records.audit.record(`tool.${result.outcome}`, from, detail, task);
  }

  /**
   * Sends the end as an ordinary message, because the request has already had its one final answer.
   */
  private announce(cause: Message, body: Result): void {
    const { roles, sessions } = this.parts.records;
    const to = cause.chain.findLast((agent) => roles.get(agent)?.type !== "service") ?? "";
    if (roles.get(to)?.type !== "remote" || !sessions.admits(cause.session, to)) return;
    this.parts.port.sendEventually({ to, type: "message", body, cause });
  }
}
