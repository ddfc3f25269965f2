import type { DeliveredEnvelope } from "../protocol/envelope.js";

type Listener = (answer: DeliveredEnvelope) => void;

/**
 * Answers that go to one waiting call, such as an MCP request, in place of the agent's mailbox. The
 * agent's other mail stays where it is.
 */
export class Diversions {
  private readonly listeners = new Map<string, Listener>();

  constructor(private readonly isService: (agent: string) => boolean) {}

  /** Returns the function that ends the diversion. */
  add(agent: string, request: string, listener: Listener): () => void {
    const key = `${agent}/${request}`;
    this.listeners.set(key, listener);
    return () => this.listeners.delete(key);
  }

  /** Only the answers of the hub's own services are diverted, so no peer can speak for them. */
  of(agent: string, { from, replyTo }: DeliveredEnvelope): Listener | undefined {
    const listener = replyTo === undefined ? undefined : this.listeners.get(`${agent}/${replyTo}`);
    return listener && this.isService(from) ? listener : undefined;
  }
}
