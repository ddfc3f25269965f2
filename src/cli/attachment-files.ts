import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { GatewayFolder } from "../config/paths.js";
import type { PictureUrl } from "../missions/report-pictures.js";
import { dataUrlOf } from "../protocol/attachment.js";
import { problemOf } from "../protocol/problem.js";
import { openCall } from "./control.js";

async function fetchPicture(folder: GatewayFolder, id: string) {
  try {
    const response = await openCall(folder, `/attachments/${id}`);
    return { type: `${response.headers["content-type"]}`, data: await buffer(response) };
  } catch (error) {
    if (problemOf(error).code === "not_found") return undefined;
    throw error;
  }
}

/** Each picture goes into the report itself. */
export const embedded =
  (folder: GatewayFolder): PictureUrl =>
  async (id) => {
    const picture = await fetchPicture(folder, id);
    return picture && dataUrlOf(picture.type, picture.data);
  };

/** Each picture becomes a file in `target`, which only its owner may read, and the report links to it. */
export const savedIn =
  (folder: GatewayFolder, target: string): PictureUrl =>
  async (id) => {
    const picture = await fetchPicture(folder, id);
    if (!picture) return undefined;
    const file = join(target, `${id}.jpg`);
    await mkdir(target, { recursive: true });
    await writeFile(file, picture.data, { mode: 0o600 });
    // A bracket would end a link in Markdown.
    return encodeURI(file).replace(/[()#?]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  };
