import type { Operator } from "../identity/operators.js";
import type { Handler, Port } from "./port.js";
import type { Router } from "./router.js";

export const OPERATORS_SESSION = "operators";

export const agentIdOf = (operator: Operator): string => `operator:${operator.name}`;

/** People ask through the router as agents do, so their requests pass the same door. */
export class OperatorPorts {
  private readonly ports = new Map<string, Port>();

  constructor(private readonly router: Router) {}

  /** `session` is where the operator will speak; they join it if they have not yet. */
  of(operator: Operator, session = OPERATORS_SESSION): Port {
    const { sessions } = this.router.records;
    const id = agentIdOf(operator);
    const ignore: Handler = () => {};
    const port =
      this.ports.get(id) ??
      this.router.host({ id, type: "operator", owner: operator.name, tools: ["*"] }, ignore);
    this.ports.set(id, port);
    if (session === OPERATORS_SESSION && !sessions.get(session)) {
      sessions.add({ id: session, members: [] }, "gateway");
    }
    if (!sessions.admits(session, id)) sessions.join(session, id, operator.name);
    return port;
  }
}
