import type { Socket } from "node:net";
import { writeToStream } from "mqtt-packet";
import type { AgentTopics } from "../protocol/topics.js";
import type { Outlet } from "../router/mailboxes.js";

const LAST_PACKET_ID = 65_535;

/** One authenticated MQTT connection. It is written to directly, so it can hold up no other. */
export class Connection implements Outlet {
  /** Of its subscription to its `in` topic. */
  qos: 0 | 1 = 0;
  wantsState = false;
  closeOutlet: (() => void) | undefined;
  /** MQTT acknowledges in the order of sending. */
  private readonly unacknowledged: (() => void)[] = [];
  private messageId = 0;

  constructor(
    readonly agent: string,
    readonly secretHash: string,
    readonly topics: AgentTopics,
    private readonly socket: Socket,
  ) {}

  send(payload: Buffer, _session: string, delivered: () => void): void {
    const { qos, socket } = this;
    if (!socket.writable) return;
    this.messageId = (this.messageId % LAST_PACKET_ID) + 1;
    const { messageId, topics } = this;
    writeToStream(
      { cmd: "publish", topic: topics.in, payload, qos, messageId, retain: false, dup: false },
      socket,
    );
    if (qos === 1) this.unacknowledged.push(delivered);
    else socket.write("", (error) => error ?? delivered());
  }

  acknowledge(): void {
    this.unacknowledged.shift()?.();
  }

  /** The next state replaces this one, so a connection that is behind skips it. */
  sendState(payload: Buffer, retain: boolean): void {
    if (!this.wantsState || !this.socket.writable || this.socket.writableNeedDrain) return;
    writeToStream(
      { cmd: "publish", topic: this.topics.state, payload, qos: 0, retain, dup: false },
      this.socket,
    );
  }
}
