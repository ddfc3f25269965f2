import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { connectAsync } from "mqtt";

/** A remote agent on plain mqtt.js, which keeps all that it hears. */
export class TestAgent extends EventEmitter {
  heard = [];
  states = [];

  constructor(credentials, session = "ops") {
    super().setMaxListeners(0);
    Object.assign(this, { credentials, session, id: credentials.id, topics: credentials.topics });
  }

  async connect(url, options = {}) {
    const { clientId, username, password } = this.credentials;
    this.client = await connectAsync(url, {
      clientId,
      username,
      password,
      reconnectPeriod: 0,
      ...options,
    });
    this.client.stream.setNoDelay(true);
    this.client.on("error", () => {});
    this.client.on("message", (topic, payload) => {
      (topic === this.topics.state ? this.states : this.heard).push(JSON.parse(payload));
      this.emit("heard");
    });
    await this.client.subscribeAsync([this.topics.in, this.topics.state], { qos: 1 });
    return this;
  }

  disconnect() {
    return this.client.endAsync(!this.client.connected);
  }

  envelope(fields) {
    const { id: from, session } = this;
    return {
      id: randomUUID(),
      from,
      to: "gateway",
      session,
      status: "final",
      type: "message",
      body: {},
      ...fields,
    };
  }

  publish(payload) {
    return this.client.publishAsync(this.topics.out, payload, { qos: 1 });
  }

  /** Resolves with the envelope's id once it is acknowledged. */
  async send(fields) {
    const envelope = this.envelope(fields);
    await this.publish(JSON.stringify(envelope));
    return envelope.id;
  }

  request(tool, args = {}, fields = {}) {
    return this.send({ type: "tool.request", body: { tool, args }, ...fields });
  }

  goal(body, fields = {}) {
    return this.send({ to: "capability:planning", type: "goal", body, ...fields });
  }

  /** Resolves with the first truthy value of `found`, which is tried whenever something arrives. */
  async until(found) {
    while (!found()) await once(this, "heard");
    return found();
  }

  /** The first message that matches, past or future. */
  hears(matches) {
    return this.until(() => this.heard.find(matches));
  }

  /** The body of the final answer to `id`. */
  async final(id) {
    return (await this.hears((m) => m.replyTo === id && m.status === "final")).body;
  }

  /** The body of the first draft with this outcome. It throws if the final comes first. */
  async draft(id, outcome) {
    const { status, body } = await this.hears(
      (m) => m.replyTo === id && (m.status === "final" || m.body.outcome === outcome),
    );
    if (status === "final") throw new Error(`expected ${outcome}, but got ${JSON.stringify(body)}`);
    return body;
  }

  async approvalOf(id) {
    return (await this.draft(id, "awaiting_approval")).approval;
  }

  async call(tool, args, fields) {
    return this.final(await this.request(tool, args, fields));
  }

  /** Resolves once the latest retained state matches. */
  seesState(matches) {
    return this.until(
      () => this.states.length > 0 && matches(this.states.at(-1)) && this.states.at(-1),
    );
  }
}
