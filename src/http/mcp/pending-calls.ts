import { isRequest } from "../../protocol/envelope.js";
import type { Result } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import type { Services } from "../services.js";
import { type Caller, ID_PREFIX, ToolCall, whyCutOff } from "./tool-call.js";

/** The calls whose callers hold a handle. A handle outlasts a restart, since it is the request's id. */
export class PendingCalls {
  private readonly calls = new Map<string, { caller: Caller; call: ToolCall }>();

  constructor(private readonly services: Pick<Services, "records" | "router" | "entrance">) {}

  has({ role }: Caller, { id }: ToolCall): boolean {
    return this.calls.has(`${role.id}/${id}`);
  }

  keep(caller: Caller, call: ToolCall): void {
    // An agent that has lost its place gets no final, which would leave its calls here for ever.
    for (const other of this.calls.values()) other.call.endIfCutOff(other.caller);
    const key = `${caller.role.id}/${call.id}`;
    this.calls.set(key, { caller, call });
    void call.result.then(() => this.calls.delete(key));
  }

  /** What each of an agent's calls waits for, oldest first. */
  list({ role }: Caller) {
    return [...this.calls.values()]
      .filter(({ caller, call }) => caller.role.id === role.id && !call.endIfCutOff(caller))
      .map(({ call }) => call.status);
  }

  /** The caller's own request: its call while it is open, and then its final. */
  find(caller: Caller, id: string): ToolCall | Result {
    const { log, requests } = this.services.router;
    const agent = caller.role.id;
    const request = id.startsWith(ID_PREFIX) ? log.sent(agent, id) : undefined;
    if (!request) throw new Refusal("not_found", `${agent} has no pending call with that id`);
    const cutOff = whyCutOff(this.services, caller, request.session);
    if (cutOff) throw cutOff;
    const final = log.finalAnswerTo(request);
    if (final) return final.body as Result;
    if (isRequest(request) && !requests.isOpen(request.seq)) {
      throw new Refusal("expired", "its answer is no longer kept");
    }
    const call =
      this.calls.get(`${agent}/${id}`)?.call ??
      new ToolCall(this.services, agent, request.session, request.type, id);
    this.keep(caller, call);
    return call;
  }
}
