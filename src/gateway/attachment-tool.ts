import { ATTACHMENT_PART_BYTES, type AttachmentPart } from "../protocol/attachment.js";
import { Refusal } from "../protocol/problem.js";
import type { Attachments } from "../store/attachments.js";
import { objectSchema, type Tool } from "./tool.js";

/**
 * Reads an attachment in parts, as ordinary answers, so it works over any route that a request can
 * take. It is readable only in its own session, because each answer is stored in the requester's
 * session and sealed with that session's key.
 */
export function attachmentTool(
  attachments: Pick<Attachments, "require">,
): Tool<{ id: string; offset?: number }> {
  const offset = { type: "integer", minimum: 0, description: "the first byte of `data`" };
  return {
    name: "attachment_read",
    description: `An attachment of this session: {type, bytes}, and with an offset, up to ${ATTACHMENT_PART_BYTES} bytes of it as base64 in \`data\`.`,
    risk: "none",
    forEveryone: true,
    isFunction: true,
    repeatable: true,
    schema: () => objectSchema({ id: { type: "string", maxLength: 64 }, offset }, ["id"]),
    prepare: ({ id, offset }, { request }) => ({
      summary: "Read an attachment",
      run(): AttachmentPart {
        const { type, data } = attachments.require(id, request.session);
        const whole = { attachment: id, type, bytes: data.length };
        if (offset === undefined) return whole;
        if (offset > data.length) {
          throw new Refusal("out_of_range", `offset: the attachment has ${data.length} bytes`);
        }
        return { ...whole, data: data.toString("base64", offset, offset + ATTACHMENT_PART_BYTES) };
      },
    }),
  };
}
