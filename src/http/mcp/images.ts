import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { attachmentsIn } from "../../protocol/attachment.js";
import type { Attachments } from "../../store/attachments.js";

/** Clients limit the size of an answer, and each picture takes much of a model's context. */
const MOST_IMAGES = 8;
const MOST_BYTES = 3 * 1024 * 1024;

/** The pictures that an answer names, each after its id. Those of another session are left out. */
export function imagesOf(
  answer: unknown,
  session: string,
  attachments: Pick<Attachments, "find">,
): CallToolResult["content"] {
  const content: CallToolResult["content"] = [];
  const ids = attachmentsIn(answer);
  let [room, done] = [MOST_BYTES, 0];
  for (const id of ids.slice(0, MOST_IMAGES)) {
    const file = attachments.find(id, session);
    room -= file?.data.length ?? 0;
    if (room < 0) break;
    done++;
    if (!file) continue;
    content.push({ type: "text", text: `The attachment ${id}:` });
    content.push({ type: "image", mimeType: file.type, data: file.data.toString("base64") });
  }
  if (done < ids.length) {
    const text = `${ids.length - done} more attachments did not fit. Get each with attachment_read.`;
    content.push({ type: "text", text });
  }
  return content;
}
