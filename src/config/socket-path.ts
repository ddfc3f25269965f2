import { constants, openSync } from "node:fs";
import { basename } from "node:path";
import type { GatewayFolder } from "./paths.js";

/** The kernel cuts a socket's path at about this many bytes, without a word. */
const LONGEST = 100;

/** A path to the folder's control socket that is short enough, however deep the folder is. */
export function socketPath({ root, socket }: GatewayFolder): string {
  if (Buffer.byteLength(socket) <= LONGEST) return socket;
  return `/proc/self/fd/${openSync(root, constants.O_DIRECTORY)}/${basename(socket)}`;
}
