import type { Socket } from "node:net";
import { writeToStream } from "mqtt-packet";
import type { AgentTopics } from "../protocol/topics.js";
import type { Outlet } from "../router/line.js";
import { acknowledgement, publishHeader, topicField } from "./data-packets.js";

const LAST_PACKET_ID = 65_535;

/** One authenticated MQTT connection. It is written to directly, so it can hold up no other. */
export class Connection implements Outlet {
  /** Of its subscription to its `in` topic. */
  qos: 0 | 1 = 0;
  wantsState = false;
  closeOutlet: (() => void) | undefined;
  /** By packet id, because an agent may keep one message unacknowledged and take the next. */
  private readonly unacknowledged = new Map<number, () => void>();
  private messageId = 0;
  /** Its messages that have been read, but neither stored nor refused yet. */
  private unsettled = 0;
  /** The acknowledgements that were written since the socket last had room. */
  private unread = 0;
  private mustClose = false;
  private readonly inTopic: Buffer;

  constructor(
    readonly agent: string,
    readonly secretHash: string,
    readonly topics: AgentTopics,
    private readonly socket: Socket,
  ) {
    this.inTopic = topicField(topics.in);
  }

  send(payload: Buffer, _session: string, delivered: () => void): void {
    if (!this.socket.writable) return;
    const messageId = this.qos === 1 ? this.nextMessageId() : undefined;
    this.write(publishHeader(this.inTopic, payload.length, messageId));
    if (messageId === undefined) this.socket.write(payload, (error) => error ?? delivered());
    else {
      this.socket.write(payload);
      this.unacknowledged.set(messageId, delivered);
    }
  }

  acknowledge(messageId: number): void {
    const delivered = this.unacknowledged.get(messageId);
    this.unacknowledged.delete(messageId);
    delivered?.();
  }

  noteReceived(): void {
    this.unsettled++;
  }

  /** Acknowledges a message that is stored or refused. */
  confirm(qos: number, messageId: number): void {
    const { socket } = this;
    if (qos > 0 && socket.writable) {
      this.unread = socket.writableNeedDrain ? this.unread + 1 : 0;
      // A client that has more messages open than there are packet ids never reads its answers.
      if (this.unread > LAST_PACKET_ID) socket.destroy();
      else this.write(acknowledgement(qos, messageId));
    }
    this.settle();
  }

  /**
   * For a message that gets no acknowledgement, which MQTT sends again only on a new connection. The
   * connection closes once its other messages are settled, because a stop may still be in the socket.
   */
  drop(): void {
    this.mustClose = true;
    this.settle();
  }

  close(): void {
    this.socket.destroy();
  }

  /** The next state replaces this one, so a connection that is behind skips it. */
  sendState(payload: Buffer, retain: boolean): void {
    if (!this.wantsState || !this.socket.writable || this.socket.writableNeedDrain) return;
    writeToStream(
      { cmd: "publish", topic: this.topics.state, payload, qos: 0, retain, dup: false },
      this.socket,
    );
  }

  private settle(): void {
    if (--this.unsettled === 0 && this.mustClose) this.socket.destroySoon();
  }

  private nextMessageId(): number {
    do this.messageId = (this.messageId % LAST_PACKET_ID) + 1;
    while (this.unacknowledged.has(this.messageId));
    return this.messageId;
  }

  /** All that follows from one commit leaves in one system call. */
  private write(bytes: Buffer): void {
    const { socket } = this;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(bytes);
  }
}
