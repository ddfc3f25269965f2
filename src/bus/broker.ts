import type { Socket } from "node:net";
import { Aedes, type AuthenticateError, type Client, type PublishPacket } from "aedes";
import { writeToStream } from "mqtt-packet";
import { hashSecret } from "../identity/secrets.js";
import { Refusal } from "../protocol/problem.js";
import { agentTopics } from "../protocol/topics.js";
import type { Entrance } from "../router/entrance.js";
import { RateLimiter } from "../router/rate-limiter.js";
import type { Router } from "../router/router.js";
import { Connection } from "./connection.js";
import { acknowledgement, type DataListener, readDataPackets, topicField } from "./data-packets.js";
import { LoginLimiter } from "./login-limiter.js";
import { PacketMeter } from "./packet-meter.js";
import { ReadBudget } from "./read-budget.js";

/** Above the envelope's own limit, so that a merely large envelope gets an answer. */
const MAX_PACKET_BYTES = 1024 * 1024;
const MAX_CONNECTIONS_PER_AGENT = 32;
const NOT_AUTHORIZED = 5;
/** aedes closes a connection that it takes for silent. It ignores this packet, whose id is never used. */
const SIGN_OF_LIFE = acknowledgement(1, 0);
const SIGN_OF_LIFE_MS = 100;

type Published = Pick<PublishPacket, "topic" | "payload" | "messageId"> & { qos: number };

// Otherwise the first packet makes a Buffer for each of the 65,536 packet ids, about 10 MB for good.
writeToStream.cacheNumbers = false;

/**
 * aedes speaks the protocol, but relays nothing: every message goes through the router. So there is
 * no retained or queued copy for a wildcard to find, and no shared queue for one client to stall.
 */
class Terminus extends Aedes {
  override publish(_packet: PublishPacket, ...rest: unknown[]): void {
    (rest.findLast((argument) => typeof argument === "function") as (() => void) | undefined)?.();
  }
}

/** The embedded MQTT broker. */
export class Broker {
  private readonly aedes: Aedes;
  private readonly connections = new Map<Client, Connection>();
  /** It outlasts `connections`, because a will is published after its connection has closed. */
  private readonly logins = new WeakMap<Client, Connection>();
  private readonly refusalRecords: RateLimiter;
  private readonly readBudget = new ReadBudget();
  private state: Buffer | undefined;

  constructor(
    private readonly robot: string,
    private readonly router: Router,
    private readonly entrance: Entrance,
  ) {
    const { store, clock } = router.records;
    this.refusalRecords = new RateLimiter(clock, 10, 100);
    const loginLimiter = new LoginLimiter(router.records, "mqtt");
    this.aedes = new Terminus({
      connectTimeout: 10_000,
      // A client may publish before it has read CONNACK, and mqtt.js resends its whole queue.
      queueLimit: 4096,
      authenticate: (client, username, password, done) => {
        const cause = this.login(client, username ?? "", password ?? Buffer.alloc(0));
        if (!cause) return done(null, true);
        const error = Object.assign(new Error(cause), { returnCode: NOT_AUTHORIZED });
        loginLimiter.failed((client.conn as Socket).remoteAddress, () =>
          done(error as AuthenticateError, false),
        );
      },
      authorizePublish: (client, packet, done) => this.takeFromAedes(client, packet, done),
      authorizeSubscribe: (client, subscription, done) =>
        done(null, this.maySubscribe(client, subscription.topic) ? subscription : null),
    });
    this.aedes.on("clientReady", (client) => this.follow(client));
    this.aedes.on("subscribe", (_, client) => this.follow(client));
    // aedes announces an unsubscribe after the change, also when it closes a client.
    this.aedes.on("unsubscribe", (_, client) => this.follow(client));
    this.aedes.on("ack", ({ messageId = 0 }, client) =>
      this.connections.get(client)?.acknowledge(messageId),
    );
    store.onOutsideChange(() => this.dropRevoked());
  }

  async start(): Promise<void> {
    await this.aedes.listen();
    // aedes looks an acknowledgement up among what it sent itself, which is nothing. This makes its
    // "ack" event carry the acknowledgement, with the packet id.
    const { persistence } = this.aedes as unknown as { persistence: Record<string, unknown> };
    persistence.outgoingClearMessageId = async (_: Client, packet: unknown) => packet;
  }

  stop(): Promise<void> {
    return new Promise((resolve) => this.aedes.close(resolve));
  }

  /** Takes a plain or a TLS connection. */
  handle(socket: Socket): void {
    socket.setNoDelay(true);
    const meter = new PacketMeter(MAX_PACKET_BYTES);
    let shortcut: ((chunk: Buffer) => Buffer) | undefined;
    this.readBudget.apply(socket, (chunk) => {
      const rest = shortcut && meter.isBetweenPackets ? shortcut(chunk) : chunk;
      if (meter.accepts(rest)) return rest;
      this.record("packet.refused", this.logins.get(client)?.agent, { limit: MAX_PACKET_BYTES });
      socket.destroy();
      return undefined;
    });
    const client = this.aedes.handle(socket);
    client.once("connected", () => {
      const connection = this.logins.get(client);
      shortcut = connection && this.shortcutFor(connection);
    });
    socket.on("close", () => {
      this.connections.get(client)?.closeOutlet?.();
      this.connections.delete(client);
    });
  }

  publishState(state: Buffer): void {
    this.state = state;
    for (const connection of this.connections.values()) connection.sendState(state, false);
  }

  /** Closes the connections whose password was rotated or revoked. */
  dropRevoked(): void {
    for (const [client, connection] of this.connections) {
      if (!this.isCurrent(connection)) client.close();
    }
  }

  /** Returns why not, if the login fails. */
  private login(client: Client, agent: string, password: Buffer): string | undefined {
    const { roles, store } = this.router.records;
    store.noticeOutsideChanges();
    const secretHash = hashSecret(password);
    const open = [...this.connections.values()].filter((connection) => connection.agent === agent);
    let cause: string | undefined;
    if (!roles.holds(agent, secretHash)) cause = "wrong name or password";
    else if (client.id !== agent && roles.get(client.id))
      cause = "the client id is another agent's";
    else if (open.length >= MAX_CONNECTIONS_PER_AGENT) cause = "too many connections";
    if (cause) {
      // A name that is nobody's may be a password typed into the wrong field.
      this.record("login.refused", roles.get(agent)?.id, { via: "mqtt", cause });
      return cause;
    }
    // aedes keys sessions by client id alone, so any agent could take over another's.
    client.id = `${agent}/${client.id}`;
    const topics = agentTopics(this.robot, agent);
    const connection = new Connection(agent, secretHash, topics, client.conn as Socket);
    this.connections.set(client, connection);
    this.logins.set(client, connection);
    this.router.records.audit.record("login", agent, { via: "mqtt" });
    return undefined;
  }

  /** Gives a function that takes the messages and acknowledgements off the start of a chunk. */
  private shortcutFor(connection: Connection): (chunk: Buffer) => Buffer {
    const { clock } = this.router.records;
    const topic = topicField(connection.topics.out);
    const listener: DataListener = {
      published: (payload, qos, messageId) =>
        this.take(connection, { topic: connection.topics.out, payload, qos, messageId }),
      acknowledged: (messageId) => connection.acknowledge(messageId),
    };
    let lastSign = 0;
    return (chunk) => {
      const rest = chunk.subarray(readDataPackets(chunk, topic, listener));
      if (rest.length > 0 || clock.monotonic() - lastSign < SIGN_OF_LIFE_MS) return rest;
      lastSign = clock.monotonic();
      return SIGN_OF_LIFE;
    };
  }

  /** For wills, and for the messages that the shortcut has left. */
  private takeFromAedes(client: Client | null, packet: PublishPacket, done: () => void): void {
    const connection = client && this.logins.get(client);
    if (connection) this.take(connection, packet);
    // The connection acknowledges the message when it is stored. At QoS 0, aedes does not.
    packet.qos = 0;
    // aedes reads on when `done` is called, which must wait until it has parsed its present chunk.
    process.nextTick(done);
  }

  private take(connection: Connection, { topic, payload, qos, messageId = 0 }: Published): void {
    const { agent, topics } = connection;
    if (!this.isCurrent(connection)) {
      connection.close();
      return;
    }
    this.readBudget.noteMessage();
    connection.noteReceived();
    let waits = false;
    const settled = (error?: unknown) => {
      if (!error) connection.confirm(qos, messageId);
      else if (error instanceof Refusal && !waits) connection.drop();
      else connection.close();
    };
    waits =
      topic === topics.out
        ? this.entrance.receive(agent, payload as Buffer, settled)
        : this.entrance.refuse(
            agent,
            new Refusal("not_permitted", `publish on ${topics.out}`),
            settled,
          );
  }

  private maySubscribe(client: Client, topic: string): boolean {
    const { agent, topics } = this.logins.get(client) ?? {};
    if (topic === topics?.in || topic === topics?.state) return true;
    this.record("subscribe.refused", agent, { topic: topic.slice(0, 200) });
    return false;
  }

  /** Brings a connection in line with its subscriptions, new or restored. */
  private follow(client: Client): void {
    const connection = this.connections.get(client);
    if (!connection || !client.connected) return;
    const { subscriptions } = client as Client & { subscriptions: Record<string, { qos: number }> };
    const mail = subscriptions[connection.topics.in];
    connection.qos = mail?.qos ? 1 : 0;
    if (mail) connection.closeOutlet ??= this.router.mailboxes.open(connection.agent, connection);
    else {
      connection.closeOutlet?.();
      connection.closeOutlet = undefined;
    }
    const had = connection.wantsState;
    connection.wantsState = connection.topics.state in subscriptions;
    if (this.state && !had) connection.sendState(this.state, true);
  }

  private isCurrent({ agent, secretHash }: Connection): boolean {
    return this.router.records.roles.holds(agent, secretHash);
  }

  /** Rate limited, or a stranger could fill the disk with refusals. */
  private record(kind: string, agent = "unknown", detail: object): void {
    if (this.refusalRecords.allows(agent)) this.router.records.audit.record(kind, agent, detail);
  }
}
