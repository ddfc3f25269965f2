import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import type { GatewayFolder } from "../config/paths.js";
import { socketPath } from "../config/socket-path.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import { requireInitialized } from "./command.js";

export interface CallOptions {
  method?: "GET" | "POST" | "PUT" | "DELETE";
  body?: unknown;
  signal?: AbortSignal;
  /** In place of INTERLOCK_TOKEN. An empty one calls as the local user. */
  token?: string;
}

export class NotRunning extends Refusal {}

/** Calls the running gateway's API, as the operator whose token is in INTERLOCK_TOKEN, if any. */
export async function openCall(
  folder: GatewayFolder,
  path: string,
  options: CallOptions = {},
): Promise<IncomingMessage> {
  requireInitialized(folder);
  const { body, signal, method = body === undefined ? "GET" : "POST" } = options;
  const token = options.token ?? process.env.INTERLOCK_TOKEN?.trim();
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const call = request({
    socketPath: socketPath(folder),
    path: `/api${path}`,
    method,
    headers,
    signal,
    agent: false,
  });
  const [response] = await once(call.end(JSON.stringify(body)), "response").catch((error) => {
    if (!["ENOENT", "ECONNREFUSED"].includes(error.code)) throw error;
    throw new NotRunning("unavailable", `no gateway is running in ${folder.root}`);
  });
  if (response.statusCode >= 400) throw Refusal.of((await json(response)) as Problem);
  return response;
}

export async function call<T>(
  folder: GatewayFolder,
  path: string,
  options?: CallOptions,
): Promise<T> {
  return (await json(await openCall(folder, path, options))) as T;
}

/** For commands that sign something. */
export function requireToken(): void {
  if (process.env.INTERLOCK_TOKEN?.trim()) return;
  throw new Refusal(
    "not_permitted",
    'set INTERLOCK_TOKEN to the token that "interlock operator add" printed',
  );
}
