import { type KeyObject, sign, verify } from "node:crypto";
import * as z from "zod";

/** The default limit of EMQX. */
export const MAX_FRAME_BYTES = 1024 * 1024;
export const MAX_PARTS = 512;
/** With the lengths of as many parts, this many numbers still fit in a header. */
export const MAX_HANDLED = 256;
const MAX_HEADER_BYTES = 8192;
const SIGNATURE_BYTES = 64;
const NEWLINE = 0x0a;

export const keySchema = z.string().regex(/^[0-9a-f]{64}$/, "expected 32 bytes in hex");
const token = z.string().regex(/^[\w-]{16,64}$/);
const count = z.int().min(0);
const parts = z.array(count).max(MAX_PARTS).describe("The length of each sealed part");

export const headerSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("hello"),
    nonce: token.describe("New for each link that the agent asks for"),
    client: token.describe("The same for one process; a link replaces that process's last one"),
    key: keySchema.describe("The agent's public key"),
    parts,
  }),
  z.strictObject({ kind: z.literal("welcome"), nonce: token, link: token, parts }),
  z.strictObject({ kind: z.literal("refused"), nonce: token, key: keySchema, parts }),
  z.strictObject({ kind: z.literal("reset"), link: token, parts }),
  z.strictObject({
    kind: z.literal("data"),
    link: token,
    seq: count.describe("1 for the sender's first frame on the link, and then one more each"),
    ack: count.describe("Every frame up to this one is stored, or handed to the agent"),
    handled: z
      .array(count)
      .max(MAX_HANDLED)
      .optional()
      .describe(
        "The envelopes that the agent has dealt with, numbered from 1 as they came on this link",
      ),
    tick: count.describe("Milliseconds since the link began, by the sender's monotonic clock"),
    echo: count.describe("The last tick that the sender received"),
    parts,
  }),
]);

export type Header = z.infer<typeof headerSchema>;
export type DataHeader = Extract<Header, { kind: "data" }>;

type WithoutParts<H> = H extends unknown ? Omit<H, "parts"> : never;
export type HeaderFields = WithoutParts<Header>;

export interface Frame {
  header: Header;
  parts: Buffer[];
  isSignedBy(key: KeyObject): boolean;
}

/** The topic is signed too, which binds a frame to its robot, agent and direction. */
const signedBytes = (topic: string, content: Buffer[]) =>
  Buffer.concat([Buffer.from(`${topic}\n`), ...content]);

/** A frame is a signature, one line of JSON, and the sealed parts. */
export function encodeFrame(
  topic: string,
  key: KeyObject,
  fields: HeaderFields,
  sealed: Buffer[] = [],
): Buffer {
  const header = { ...fields, parts: sealed.map((part) => part.length) };
  const content = [Buffer.from(`${JSON.stringify(header)}\n`), ...sealed];
  return Buffer.concat([sign(null, signedBytes(topic, content), key), ...content]);
}

/** Undefined for anything that is not a frame. Believe nothing in it before `isSignedBy`. */
export function decodeFrame(topic: string, bytes: Buffer): Frame | undefined {
  const content = bytes.subarray(SIGNATURE_BYTES);
  const end = content.subarray(0, MAX_HEADER_BYTES).indexOf(NEWLINE);
  const header = end < 0 ? undefined : parseHeader(content.toString("utf8", 0, end));
  if (!header) return undefined;
  let at = end + 1;
  const sealed = header.parts.map((length) => {
    at += length;
    return content.subarray(at - length, at);
  });
  if (at !== content.length) return undefined;
  const signature = bytes.subarray(0, SIGNATURE_BYTES);
  return {
    header,
    parts: sealed,
    isSignedBy: (key) => verify(null, signedBytes(topic, [content]), key, signature),
  };
}

function parseHeader(text: string): Header | undefined {
  try {
    return headerSchema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}
