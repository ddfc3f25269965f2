import { type AttachmentPart, MAX_ATTACHMENT_BYTES } from "../protocol/attachment.js";
import { Refusal } from "../protocol/problem.js";

/** Puts an attachment together from the parts that `read` gets from the gateway. */
export async function readWhole(read: (offset: number) => Promise<AttachmentPart>) {
  const parts: Buffer[] = [];
  for (let offset = 0; ; ) {
    const { bytes, data = "" } = await read(offset);
    const part = Buffer.from(data, "base64");
    parts.push(part);
    offset += part.length;
    if (offset >= bytes) return Buffer.concat(parts);
    if (part.length === 0 || offset > MAX_ATTACHMENT_BYTES) {
      throw new Refusal("tool_failed", "the attachment's parts do not add up");
    }
  }
}
