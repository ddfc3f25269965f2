/** How a message names a file that is too large for an envelope. */
export interface Attachment {
  /** Its id. */
  attachment: string;
  /** Its media type, such as image/jpeg. */
  type: string;
  bytes: number;
}

/** The result of `attachment_read`. `data` is base64, and is there if an offset was given. */
export interface AttachmentPart extends Attachment {
  data?: string;
}

export const MAX_ATTACHMENT_BYTES = 2 * 1024 * 1024;
/** In base64 it leaves a third of an envelope free. */
export const ATTACHMENT_PART_BYTES = 128 * 1024;
export const ATTACHMENT_ID = /^att_[0-9a-f]{32}$/;

export function isAttachment(value: unknown): value is Attachment {
  const id = (value as Partial<Attachment> | null | undefined)?.attachment;
  return typeof id === "string" && ATTACHMENT_ID.test(id);
}

/** The id of each attachment that a JSON value names, once, in order. */
export function attachmentsIn(value: unknown): string[] {
  const search = (inner: unknown): string[] => {
    if (isAttachment(inner)) return [inner.attachment];
    return typeof inner === "object" && inner !== null ? Object.values(inner).flatMap(search) : [];
  };
  return [...new Set(search(value))];
}

export const dataUrlOf = (type: string, data: Buffer) =>
  `data:${type};base64,${data.toString("base64")}`;
