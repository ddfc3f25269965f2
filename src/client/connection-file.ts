import { readFile } from "node:fs/promises";
import { type Invitation, invitationSchema } from "../protocol/invitation.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";

/** A connection file's path, or its content. */
export type ConnectionFile = string | URL | Invitation;

export const isPath = (file: unknown): file is string | URL =>
  typeof file === "string" || file instanceof URL;

export async function readConnectionFile(file: ConnectionFile): Promise<Invitation> {
  const content = isPath(file) ? await readJson(file) : file;
  return parseOrRefuse(invitationSchema, content, "invalid_args");
}

async function readJson(file: string | URL): Promise<unknown> {
  const text = new TextDecoder().decode(await readFile(file));
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the file, which is full of secrets.
    throw new Refusal("invalid_args", `${file} is not JSON in UTF-8`);
  }
}
