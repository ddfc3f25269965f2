import * as z from "zod";
import { parseOrRefuse } from "./parse.js";
import { Refusal } from "./problem.js";
import { timeSchema } from "./sent-at.js";

export const MAX_ENVELOPE_BYTES = 256 * 1024;
export const MAX_BODY_DEPTH = 32;

/** The name of an agent, session, robot or tool. It must be safe as one level of an MQTT topic. */
export const nameSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    "expected up to 64 letters, digits, '_', '.' or '-', starting with a letter or digit",
  );

const reference = z.string().min(1).max(128);

const TYPES =
  /^(message|goal|error|tool\.(request|result)|(workflow|human|session|note|document|booking|negotiation)\.[a-z_]{1,32})$/;

export const priorities = ["high", "normal", "low"] as const;

export const envelopeSchema = z.strictObject({
  id: reference,
  from: reference,
  to: reference,
  session: reference,
  status: z.enum(["draft", "final"]),
  type: z.string().regex(TYPES, "unknown type"),
  body: z.unknown().refine((body): boolean => body !== undefined, "required"),
  priority: z.enum(priorities).optional(),
  version: z.int().min(1).optional(),
  replyTo: reference.optional(),
  task: z.string().min(1).max(256).optional(),
  sentAt: timeSchema.optional(),
});

export type Envelope = z.infer<typeof envelopeSchema>;
export type Priority = (typeof priorities)[number];

/** An envelope as its recipient gets it. */
export type DeliveredEnvelope = Envelope & {
  task: string;
  /** Who asked, from the first requester to the sender. Only the router sets it. */
  chain: string[];
};

/** What a value takes up in an envelope. */
export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function decodeJson(payload: Uint8Array): unknown {
  if (payload.length > MAX_ENVELOPE_BYTES) {
    throw new Refusal("invalid_envelope", `larger than ${MAX_ENVELOPE_BYTES} bytes`);
  }
  try {
    return JSON.parse(utf8.decode(payload));
  } catch {
    throw new Refusal("invalid_envelope", "not JSON in UTF-8");
  }
}

export function parseEnvelope(value: unknown): Envelope {
  const envelope = parseOrRefuse(envelopeSchema, value, "invalid_envelope");
  checkBody(envelope.body);
  return envelope;
}

export function checkBody(value: unknown, depthLeft = MAX_BODY_DEPTH): void {
  // JSON.parse reads 1e999 as Infinity, which would be stored and forwarded as null.
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new Refusal("out_of_range", "body: a number is not finite");
  }
  if (typeof value !== "object" || value === null) return;
  if (depthLeft === 0) {
    throw new Refusal("invalid_envelope", `body: nested deeper than ${MAX_BODY_DEPTH} levels`);
  }
  for (const child of Object.values(value)) checkBody(child, depthLeft - 1);
}

/** A request gets exactly one final `tool.result`. */
export function isRequest({ type, status }: Pick<Envelope, "type" | "status">): boolean {
  return status === "final" && (type === "goal" || type === "tool.request");
}
