import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { connect, ErrorWithSubackPacket, type IClientOptions, type MqttClient } from "mqtt";
import { writeToStream } from "mqtt-packet";
import { systemClock } from "../protocol/clock.js";
import { connectionFault } from "../protocol/connection-fault.js";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
const LEFT_TO_US = new Error("the acknowledgement follows");
const GOODBYE_MS = 1000;
/** CONNACK's "bad user name or password" and "not authorized". */
const BAD_LOGIN = [4, 5];

export interface DialerOptions {
  url: string;
  login: Pick<IClientOptions, "username" | "password" | "ca">;
  topics: string[];
  qos: 0 | 1;
  subscribed(): void;
  message(topic: string, payload: Buffer, retained: boolean, acknowledge: () => void): void;
  lost(reason: string, badLogin: boolean): void;
}

/**
 * Keeps an MQTT connection up. Each attempt has a new client, because one that reconnects by itself
 * sends its backlog before it has subscribed, and would miss the refusals.
 */
export class Dialer {
  client: MqttClient;
  private retryMs = FIRST_RETRY_MS;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly options: DialerOptions) {
    this.client = this.dial();
  }

  async close(): Promise<void> {
    const { client } = this;
    this.closed = true;
    clearTimeout(this.timer);
    // A turn later, so that the last message received is acknowledged first.
    await new Promise(setImmediate);
    const goodbye = client.endAsync(!client.connected);
    await Promise.race([goodbye, delay(GOODBYE_MS, undefined, { ref: false })]);
    client.stream.destroy();
  }

  private dial(): MqttClient {
    const { url, login, topics, qos, subscribed, message, lost } = this.options;
    const client = connect(url, {
      ...login,
      clientId: randomUUID(),
      keepalive: 10,
      connectTimeout: 10_000,
      reconnectPeriod: 0,
    });
    let [reason, badLogin] = ["the connection was lost", false];
    client.on("error", (error) => {
      reason = connectionFault(error, systemClock);
      badLogin = BAD_LOGIN.includes((error as { code?: number }).code ?? 0);
      client.stream.destroy();
    });
    client.on("connect", () => {
      (client.stream as Socket).setNoDelay(true);
      client.subscribe(topics, { qos }, (error) => {
        if (error instanceof ErrorWithSubackPacket && error.packet) {
          client.emit("error", new Error(`it refuses ${topics[0]}; is that the robot's id?`));
        } else if (error) client.emit("error", error);
        else {
          this.retryMs = FIRST_RETRY_MS;
          subscribed();
        }
      });
    });
    // mqtt.js reads on only when `next` is called, and acknowledges then, unless it is given an error.
    client.handleMessage = ({ topic, payload, retain, qos, messageId }, next) => {
      const acknowledge = () => {
        if (qos > 0 && client.stream.writable)
          writeToStream({ cmd: "puback", messageId }, client.stream as Socket);
      };
      if (!this.closed) message(topic, payload as Buffer, retain, acknowledge);
      next(qos > 0 ? LEFT_TO_US : undefined);
    };
    client.once("close", () => {
      if (this.closed) return;
      client.end(true);
      this.timer = setTimeout(() => {
        this.client = this.dial();
      }, this.retryMs);
      this.retryMs = Math.min(LAST_RETRY_MS, this.retryMs * 2);
      lost(`${url}: ${reason}`, badLogin);
    });
    return client;
  }
}
