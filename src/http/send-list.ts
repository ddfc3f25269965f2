import type { Response } from "express";
import type { Pacer } from "../router/pacer.js";

const CHUNK_CHARACTERS = 64 * 1024;

/**
 * Streams a JSON list in pieces, because agents can make it long enough to block the hub. `view` is
 * called for each entry in turn, and an entry for which it returns nothing is left out.
 */
export async function sendList<Entry>(
  response: Response,
  pacer: Pacer,
  entries: Entry[],
  view: (entry: Entry) => unknown = (entry) => entry,
): Promise<void> {
  let [chunk, separator] = ["[", ""];
  response.type("json");
  for (const entry of entries) {
    if (!pacer.hasTime) await pacer.turn();
    if (response.destroyed) return;
    const json = JSON.stringify(view(entry));
    if (json === undefined) continue;
    chunk += separator + json;
    separator = ",";
    if (chunk.length < CHUNK_CHARACTERS) continue;
    response.write(chunk);
    chunk = "";
  }
  response.end(`${chunk}]`);
}
