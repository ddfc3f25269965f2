import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { connect, type IClientOptions, type MqttClient } from "mqtt";
import type { Config } from "../../config/schema.js";
import { certificatesIn, readSecretFile } from "../../identity/tls/certificates.js";
import { connectionFault } from "../../protocol/connection-fault.js";
import type { HealthCheck } from "../../protocol/status.js";
import { MAX_FRAME_BYTES } from "../../protocol/upstream/frame.js";
import { PRESENCE, presenceTopic, upstreamTopics } from "../../protocol/upstream/topics.js";
import { PacketMeter } from "../packet-meter.js";
import type { BridgeServices } from "./services.js";
import { Switchboard } from "./switchboard.js";

type Upstream = NonNullable<Config["upstream"]>;

/** After this long on frames, the event loop gets a turn, so that a flood delays no stop. */
const SLICE_MS = 4;
const GOODBYE_MS = 1000;
/** Above every link's window together, for a fleet's worth of agents. */
const MAX_UNSENT_BYTES = 64 * 1024 * 1024;

/** The robot's connection to the site's broker. It keeps dialling, and queues nothing itself. */
export class Uplink {
  health: HealthCheck = { name: "upstream", ok: false, detail: "connecting" };
  private readonly client: MqttClient;
  private readonly switchboard: Switchboard;
  private readonly presence: string;
  private sliceBegan: number | undefined;

  constructor(
    private readonly services: BridgeServices,
    private readonly upstream: Upstream,
  ) {
    const robot = services.config.robot.id;
    this.presence = presenceTopic(robot);
    const client = connect(upstream.url, {
      ...credentialsOf(upstream),
      protocolVersion: 5,
      clientId: `interlock-${robot}-${randomUUID().slice(0, 8)}`,
      keepalive: 10,
      connectTimeout: 10_000,
      reconnectOnConnackError: true,
      resubscribe: false,
      queueQoSZero: false,
      properties: { maximumPacketSize: MAX_FRAME_BYTES },
      will: { topic: this.presence, payload: Buffer.from(PRESENCE.offline), retain: true },
    });
    this.client = client;
    this.switchboard = new Switchboard(services, (topic, frame) => this.publish(topic, frame));
    client.handleMessage = ({ topic, payload, retain }, next) => {
      if (topic === this.presence) this.correctPresence(payload.toString());
      else this.switchboard.receive(topic, payload as Buffer, retain);
      this.pace(next);
    };
    client.on("packetsend", ({ cmd }) => cmd === "connect" && this.guardStream());
    this.guardStream();
    client.on("connect", () => this.subscribe(upstreamTopics(robot, "+").up));
    client.on("error", (error) =>
      this.report(false, connectionFault(error, services.records.clock)),
    );
    client.on("close", () => {
      this.switchboard.dropAll();
      if (this.health.ok && !client.disconnecting) this.report(false, "the connection was lost");
    });
  }

  async close(): Promise<void> {
    const { client } = this;
    this.switchboard.stop();
    if (client.connected) {
      // Reason 4 asks the broker to publish the will, which says that the robot is offline.
      const goodbye = client.endAsync(false, { reasonCode: 4 });
      await Promise.race([goodbye, delay(GOODBYE_MS, undefined, { ref: false })]);
    } else client.end(true);
    client.stream.destroy();
  }

  private guardStream(): void {
    const { stream } = this.client;
    const meter = new PacketMeter(MAX_FRAME_BYTES);
    (stream as { setNoDelay?(on: boolean): void }).setNoDelay?.(true);
    stream.on("data", (chunk: Buffer) => meter.accepts(chunk) || stream.destroy());
  }

  private subscribe(frames: string): void {
    // "Retain as published" shows a retained frame for what it is, even when it arrives live.
    this.client.subscribe([frames, this.presence], { qos: 0, rap: true }, (error) => {
      if (error) {
        this.report(false, `the broker refused a subscription to ${frames} or ${this.presence}`);
        this.client.stream.destroy();
        return;
      }
      this.announce();
      this.report(true, `connected to ${this.upstream.url}`);
    });
  }

  private announce(): void {
    this.client.publish(this.presence, PRESENCE.online, { retain: true });
  }

  /** The will of a connection that was cut can come after the next connection's greeting. */
  private correctPresence(text: string): void {
    if (text !== PRESENCE.online && this.health.ok) this.announce();
  }

  private publish(topic: string, frame: Buffer): void {
    const { client } = this;
    if (!client.connected) return;
    if (client.stream.writableLength > MAX_UNSENT_BYTES) client.stream.destroy();
    else client.publish(topic, frame);
  }

  private pace(next: () => void): void {
    const now = this.services.records.clock.monotonic();
    if (this.sliceBegan === undefined) {
      this.sliceBegan = now;
      setImmediate(() => {
        this.sliceBegan = undefined;
      });
    }
    if (now - this.sliceBegan > SLICE_MS) setImmediate(next);
    else next();
  }

  private report(ok: boolean, detail: string): void {
    if (detail === this.health.detail) return;
    const { log, records } = this.services;
    if (ok !== this.health.ok) records.audit.record(`upstream.${ok ? "up" : "down"}`, "gateway");
    this.health = { name: "upstream", ok, detail };
    log[ok ? "info" : "warn"](`upstream: ${detail}`);
  }
}

function credentialsOf({ username, passwordFile, caFile, certFile, keyFile }: Upstream) {
  return {
    username,
    password: passwordFile && readSecretFile("upstream.passwordFile", passwordFile).trim(),
    ca: caFile && certificatesIn("upstream.caFile", caFile),
    cert: certFile && certificatesIn("upstream.certFile", certFile),
    key: keyFile && readSecretFile("upstream.keyFile", keyFile),
  } satisfies IClientOptions;
}
