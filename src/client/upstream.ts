import { type KeyObject, randomUUID } from "node:crypto";
import { systemClock } from "../protocol/clock.js";
import type { Invitation } from "../protocol/invitation.js";
import { Refusal } from "../protocol/problem.js";
import {
  type DataHeader,
  decodeFrame,
  encodeFrame,
  type HeaderFields,
  MAX_HANDLED,
} from "../protocol/upstream/frame.js";
import { Keyring } from "../protocol/upstream/keyring.js";
import { BEAT_MS, Link } from "../protocol/upstream/link.js";
import { publicKeyText, signingKeyOf, verifyingKeyOf } from "../protocol/upstream/signing.js";
import { PRESENCE, presenceTopic, upstreamTopics } from "../protocol/upstream/topics.js";
import { Dialer } from "./dialer.js";
import { listRobots } from "./presence.js";
import type { FleetRobot, Transport, TransportEvents } from "./transport.js";

type Access = NonNullable<Invitation["upstream"]>;

/** Signed and sealed frames, through the site's broker. */
export class UpstreamTransport implements Transport {
  private readonly topics: { up: string; down: string };
  private readonly signingKey: KeyObject;
  private readonly publicKey: string;
  private readonly robotKey: KeyObject;
  private readonly sealingKey: Buffer;
  private readonly process = randomUUID();
  private readonly dialer: Dialer;
  private readonly timer: NodeJS.Timeout;
  private nonce = randomUUID();
  /** Once a beat, a broken link is replaced at once. More often would spin on a lasting fault. */
  private mayHurry = true;
  private subscribed = false;
  private link: Link | undefined;
  private keyring: Keyring;
  /** How many envelopes the link has brought, and the numbers of those to report as handled. */
  private mail = { received: 0, handled: [] as number[] };

  constructor(
    { robot, agent }: Invitation,
    private readonly access: Access,
    private readonly events: TransportEvents,
  ) {
    this.topics = upstreamTopics(robot, agent);
    this.signingKey = signingKeyOf(Buffer.from(access.signingKey, "hex"));
    this.publicKey = publicKeyText(this.signingKey);
    this.robotKey = verifyingKeyOf(access.robotKey);
    this.sealingKey = Buffer.from(access.sealingKey, "hex");
    this.keyring = new Keyring(this.sealingKey);
    this.dialer = new Dialer({
      url: access.url,
      login: loginOf(access),
      topics: [this.topics.down, presenceTopic(robot)],
      qos: 0,
      subscribed: () => {
        this.subscribed = true;
        this.sayHello();
      },
      message: (topic, payload, retained) => {
        if (retained) return;
        if (topic === this.topics.down) this.receive(payload);
        else if (payload.toString() === PRESENCE.online) this.probe();
        else this.drop(`the broker says that ${robot} is offline`);
      },
      lost: (reason) => {
        this.subscribed = false;
        this.drop(reason);
      },
    });
    this.timer = setInterval(() => this.beat(), BEAT_MS);
  }

  send(session: string, payload: Buffer, acknowledged: () => void): void {
    this.link?.send(this.keyring.seal(session, payload), acknowledged);
  }

  robots(): Promise<FleetRobot[]> {
    return listRobots(this.access.url, loginOf(this.access));
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    do {
      this.link?.flushSoon();
      await new Promise(setImmediate);
    } while (this.link && this.mail.handled.length > 0);
    // Otherwise the agent would seem present, and hold up its mail, until the link timed out.
    if (this.link) this.publish({ kind: "reset", link: this.link.id });
    this.link?.close();
    this.subscribed = false;
    await this.dialer.close();
  }

  private receive(bytes: Buffer): void {
    const frame = decodeFrame(this.topics.down, bytes);
    if (!frame?.isSignedBy(this.robotKey)) return;
    const { header, parts } = frame;
    if (header.kind === "data" || header.kind === "reset") {
      if (header.link !== this.link?.id) return;
      if (header.kind === "data") this.takeData(this.link, header, parts);
      else this.drop("the gateway closed the link");
    } else if (header.nonce === this.nonce) {
      if (header.kind === "welcome") this.open(header.link, parts);
      else if (header.key === this.publicKey) {
        this.events.refused(new Refusal("not_permitted", "this file was revoked or replaced"));
      }
    }
  }

  private open(id: string, [keys]: Buffer[]): void {
    const table = keys && this.keyring.open(keys);
    if (!table) {
      this.events.refused(new Refusal("not_permitted", "upstream.sealingKey is not this agent's"));
      return;
    }
    this.nonce = randomUUID();
    this.keyring = new Keyring(this.sealingKey, JSON.parse(table.toString()));
    this.mail = { received: 0, handled: [] };
    const { handled } = this.mail;
    const publish = (fields: HeaderFields, parts: Buffer[]) => {
      this.publish({ ...fields, handled: handled.splice(0, MAX_HANDLED) } as HeaderFields, parts);
      if (handled.length > 0) this.link?.flushSoon();
    };
    this.link = new Link({ id, clock: systemClock, defer: setImmediate, publish });
    this.link.flushSoon();
    this.events.up();
  }

  private takeData(link: Link, header: DataHeader, parts: Buffer[]): void {
    const { mail } = this;
    const verdict = link.receive(header, parts, (part, settled) => {
      const plain = this.keyring.open(part);
      if (!plain) return this.drop("a message did not open");
      const content = JSON.parse(plain.toString());
      if ("state" in content) this.events.state(content.state);
      else {
        const { handled } = mail;
        const number = ++mail.received;
        this.events.message(content, () => {
          handled.push(number);
          link.flushSoon();
        });
      }
      settled();
    });
    if (verdict === "gap" || verdict === "stale") this.drop("the broker lost or held a frame");
  }

  /** The robot has connected anew. If it no longer knows the link, it will say so. */
  private probe(): void {
    if (this.link) this.link.flushSoon();
    else this.sayHello();
  }

  private beat(): void {
    this.mayHurry = true;
    if (!this.link) this.sayHello();
    else if (this.link.isDead) this.drop("the robot does not answer");
    else this.link.beat();
  }

  private drop(reason: string): void {
    this.link?.close();
    this.link = undefined;
    this.events.down(reason);
    if (this.mayHurry) this.sayHello();
    this.mayHurry = false;
  }

  private sayHello(): void {
    this.publish({ kind: "hello", nonce: this.nonce, client: this.process, key: this.publicKey });
  }

  private publish(fields: HeaderFields, parts?: Buffer[]): void {
    const { up } = this.topics;
    if (!this.subscribed) return;
    this.dialer.client.publish(up, encodeFrame(up, this.signingKey, fields, parts));
  }
}

function loginOf({ username, password, ca }: Access) {
  return { username, password, ca };
}
