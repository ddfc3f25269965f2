import type { KeyObject } from "node:crypto";
import { enrolmentOf, robotSigningKey, wasEnrolled } from "../../identity/upstream-keys.js";
import {
  type DataHeader,
  decodeFrame,
  encodeFrame,
  type Frame,
  type Header,
  type HeaderFields,
} from "../../protocol/upstream/frame.js";
import { BEAT_MS } from "../../protocol/upstream/link.js";
import { agentOf, upstreamTopics } from "../../protocol/upstream/topics.js";
import { RateLimiter } from "../../router/rate-limiter.js";
import { Peer } from "./peer.js";
import type { BridgeServices } from "./services.js";

/** For one agent, of each kind: those in use, and those that were only asked for. */
const MAX_LINKS = 8;

/** Sorts what arrives from the broker: opens links, feeds them, and refuses all the rest. */
export class Switchboard {
  private readonly peers = new Map<string, Peer>();
  private readonly key: KeyObject;
  private readonly answers: RateLimiter;
  private readonly refusalRecords: RateLimiter;
  private readonly timer: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly services: BridgeServices,
    private readonly publish: (topic: string, frame: Buffer) => void,
  ) {
    const { records, stateFeed, folder } = services;
    this.key = robotSigningKey(folder);
    this.answers = new RateLimiter(records.clock, 10, 20);
    this.refusalRecords = new RateLimiter(records.clock, 1, 50);
    this.timer = setInterval(() => this.review(), BEAT_MS);
    records.store.onOutsideChange(() => this.review());
    stateFeed.on("state", () => {
      for (const peer of this.peers.values()) peer.sendState();
    });
  }

  receive(topic: string, bytes: Buffer, retained: boolean): void {
    const { records, config } = this.services;
    const agent = agentOf(topic);
    // An empty message is how a retained one is cleared.
    if (this.stopped || bytes.length === 0) return;
    const frame = decodeFrame(topic, bytes);
    if (topic !== upstreamTopics(config.robot.id, agent).up) this.refuse(agent, "another topic");
    else if (retained) this.refuse(agent, "retained");
    else if (frame?.header.kind === "data") this.takeData(agent, frame, frame.header);
    else if (frame?.header.kind === "reset") this.takeGoodbye(agent, frame, frame.header.link);
    else if (frame?.header.kind === "hello") {
      records.store.noticeOutsideChanges();
      this.takeHello(agent, frame, frame.header);
    } else this.refuse(agent, "malformed");
  }

  dropAll(): void {
    for (const peer of this.peers.values()) peer.close();
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.timer);
    this.dropAll();
  }

  private takeHello(agent: string, frame: Frame, hello: Extract<Header, { kind: "hello" }>): void {
    const { nonce, client, key } = hello;
    const enrolment = enrolmentOf(this.services.records, agent);
    if (enrolment?.publicKey !== key) {
      this.refuse(agent, "unknown or revoked key");
      // It names the key, so an altered hello cannot make a good agent give up.
      this.answer(agent, { kind: "refused", nonce, key });
    } else if (!frame.isSignedBy(enrolment.verifyingKey)) this.refuse(agent, "bad signature");
    else if (this.answers.allows(`welcome/${agent}`)) {
      const peer: Peer = new Peer(this.services, enrolment, client, {
        publish: (fields, parts) => this.send(agent, fields, parts),
        closed: () => this.peers.delete(peer.id),
      });
      this.peers.set(peer.id, peer);
      this.limitLinks(peer);
      peer.welcome(nonce);
    }
  }

  private takeData(agent: string, frame: Frame, header: DataHeader): void {
    const peer = this.peers.get(header.link);
    if (peer?.agent !== agent) {
      const known = enrolmentOf(this.services.records, agent);
      this.refuse(agent, known ? "closed link" : "unknown or revoked key");
      this.answer(agent, { kind: "reset", link: header.link });
      return;
    }
    if (!frame.isSignedBy(peer.enrolment.verifyingKey)) {
      this.refuse(agent, "bad signature");
      return;
    }
    const wasInUse = peer.inUse;
    const fault = peer.receive(header, frame.parts);
    if (fault) this.refuse(agent, fault);
    if (peer.inUse && !wasInUse) this.limitLinks(peer);
  }

  private takeGoodbye(agent: string, frame: Frame, link: string): void {
    const peer = this.peers.get(link);
    if (peer?.agent === agent && frame.isSignedBy(peer.enrolment.verifyingKey)) peer.close();
  }

  /** A hello may be a recording, so a link displaces those in use only once it is in use itself. */
  private limitLinks(newest: Peer): void {
    const others = [...this.peers.values()].filter(
      (peer) => peer !== newest && peer.agent === newest.agent && peer.inUse === newest.inUse,
    );
    for (const [age, peer] of others.reverse().entries()) {
      if (age >= MAX_LINKS - 1 || (newest.inUse && peer.client === newest.client)) peer.reset();
    }
  }

  private review(): void {
    for (const peer of this.peers.values()) peer.review();
  }

  /** Anyone can provoke these, and each costs a signature. */
  private answer(agent: string, fields: HeaderFields): void {
    const known = wasEnrolled(this.services.records, agent);
    if (known && this.answers.allows(`${fields.kind}/${agent}`)) this.send(agent, fields);
  }

  private send(agent: string, fields: HeaderFields, parts?: Buffer[]): void {
    const { down } = upstreamTopics(this.services.config.robot.id, agent);
    this.publish(down, encodeFrame(down, this.key, fields, parts));
  }

  /** Rate limited, or the broker could fill the disk with refusals. */
  private refuse(agent: string, cause: string): void {
    const name = wasEnrolled(this.services.records, agent) ? agent : "unknown";
    if (!this.refusalRecords.allows(name)) return;
    this.services.records.audit.record("upstream.refused", name, { cause });
  }
}
