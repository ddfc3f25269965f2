// The two MQTT 3.1.1 packets that carry and acknowledge every message. Reading and writing them here
// takes a fraction of the time that aedes and mqtt-packet need. All other packets are left to those.

const PUBLISH = 0x30;
const PUBACK = 0x40;
const PUBREC = 0x50;
const QOS_1 = 0x02;
/** The DUP and RETAIN flags and the low bit of QoS. The high bit, QoS 2, is left to aedes. */
const PLAIN_FLAGS = 0x0b;
/** A packet's length takes 7 bits of each byte, and this bit says that another byte follows. */
const MORE = 0x80;

export interface DataListener {
  published(payload: Buffer, qos: number, messageId: number): void;
  acknowledged(messageId: number): void;
}

/** A topic as a packet holds it: its length, and then its name. */
export function topicField(topic: string): Buffer {
  const field = Buffer.from(`\0\0${topic}`);
  field.writeUInt16BE(field.length - 2);
  return field;
}

/**
 * Reads from the start of `chunk` for as long as it finds a whole PUBACK, or a whole PUBLISH of under
 * 16 kB on `topic` at QoS 0 or 1. Returns the number of bytes that it has used.
 */
export function readDataPackets(chunk: Buffer, topic: Buffer, listener: DataListener): number {
  let at = 0;
  while (at + 4 <= chunk.length) {
    const first = chunk[at] as number;
    const low = chunk[at + 1] as number;
    const high = low & MORE ? (chunk[at + 2] as number) : 0;
    const start = at + (low & MORE ? 3 : 2);
    const end = start + (low & ~MORE) + high * MORE;
    if (high & MORE || end > chunk.length) break;
    if (first === PUBACK && end === start + 2) listener.acknowledged(chunk.readUInt16BE(start));
    else if ((first & ~PLAIN_FLAGS) === PUBLISH) {
      const qos = first & QOS_1 ? 1 : 0;
      const idAt = start + topic.length;
      const payloadAt = idAt + 2 * qos;
      if (payloadAt > end || topic.compare(chunk, start, idAt) !== 0) break;
      listener.published(chunk.subarray(payloadAt, end), qos, qos && chunk.readUInt16BE(idAt));
    } else break;
    at = end;
  }
  return at;
}

/** All of a PUBLISH that comes before its payload. At QoS 0 it has no `messageId`. */
export function publishHeader(topic: Buffer, payloadBytes: number, messageId?: number): Buffer {
  const idBytes = messageId === undefined ? 0 : 2;
  const header = Buffer.allocUnsafe(5 + topic.length + idBytes);
  header[0] = messageId === undefined ? PUBLISH : PUBLISH | QOS_1;
  let at = 1;
  for (let left = topic.length + idBytes + payloadBytes; left > 0; left >>= 7)
    header[at++] = left < MORE ? left : left | MORE;
  header.set(topic, at);
  at += topic.length;
  if (messageId !== undefined) at = header.writeUInt16BE(messageId, at);
  return header.subarray(0, at);
}

/** The answer to a PUBLISH at QoS 1 or 2. */
export function acknowledgement(qos: number, messageId: number): Buffer {
  const packet = Buffer.allocUnsafe(4);
  packet[0] = qos === 1 ? PUBACK : PUBREC;
  packet[1] = 2;
  packet.writeUInt16BE(messageId, 2);
  return packet;
}
