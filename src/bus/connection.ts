import type { Socket } from "node:net";
import { writeToStream } from "mqtt-packet";
import type { AgentTopics } from "../protocol/topics.js";
import type { Outlet } from "../router/line.js";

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
  /** Its messages that are over the rate, and wait for their turn. */
  private held = 0;
  private mustClose = false;

  constructor(
    readonly agent: string,
    readonly secretHash: string,
    readonly topics: AgentTopics,
    private readonly socket: Socket,
  ) {}

  send(payload: Buffer, _session: string, delivered: () => void): void {
    const { qos, socket } = this;
    if (!socket.writable) return;
    do this.messageId = (this.messageId % LAST_PACKET_ID) + 1;
    while (this.unacknowledged.has(this.messageId));
    const { messageId, topics } = this;
    writeToStream(
      { cmd: "publish", topic: topics.in, payload, qos, messageId, retain: false, dup: false },
      socket,
    );
    if (qos === 1) this.unacknowledged.set(messageId, delivered);
    else socket.write("", (error) => error ?? delivered());
  }

  acknowledge(messageId: number): void {
    const delivered = this.unacknowledged.get(messageId);
    this.unacknowledged.delete(messageId);
    delivered?.();
  }

  noteHeld(): void {
    this.held++;
  }

  /** Acknowledges a message that had to wait. An error closes the connection, so that it is sent again. */
  settleHeld(qos: number, messageId: number, error: unknown): void {
    const { socket } = this;
    this.held--;
    if (error) socket.destroy();
    if (!socket.writable) return;
    if (qos > 0) writeToStream({ cmd: qos === 1 ? "puback" : "pubrec", messageId }, socket);
    if (this.mustClose && this.held === 0) socket.end();
  }

  /**
   * For a message that was dropped unacknowledged, which MQTT sends again only on a new connection.
   * Closing at once would lose a stop that is still in the socket. False if nothing waits.
   */
  closeAfterHeld(): boolean {
    this.mustClose = true;
    return this.held > 0;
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
