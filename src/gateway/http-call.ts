import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import type { Endpoint } from "../config/sections/own-tools.js";
import { Refusal } from "../protocol/problem.js";
import { asText, fillTemplate, fillText } from "../protocol/template.js";
import { unknownResult } from "../protocol/unknown-result.js";

export const MAX_ANSWER_BYTES = 32 * 1024;
const MAX_URL_LENGTH = 8000;
const HEADER_TEXT = /^[ -~]{0,4000}$/;

/** A request with its arguments filled in. The secret is added only when it is sent. */
export interface HttpCall extends Pick<Endpoint, "tokenFile" | "tokenHeader"> {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: string;
}

export interface HttpAnswer {
  status: number;
  /** Undefined if it was too long, or was cut off. */
  text?: string;
}

/**
 * Fills the arguments into an endpoint. It refuses any that would change the request's structure.
 */
export function prepareCall(endpoint: Endpoint, args: Record<string, unknown>): HttpCall {
  const { method = "GET", tokenFile, tokenHeader } = endpoint;
  const url = fillUrl(endpoint.url, args);
  for (const [name, text] of fillTexts(endpoint.query, args)) url.searchParams.append(name, text);
  if (url.href.length > MAX_URL_LENGTH) {
    throw new Refusal("invalid_args", `the URL would be over ${MAX_URL_LENGTH} characters`);
  }
  const headers = fillTexts(endpoint.headers, args);
  for (const [name] of headers.filter(([, text]) => !HEADER_TEXT.test(text))) {
    throw new Refusal("invalid_args", `the ${name} header takes one short line of ASCII`);
  }
  const byDefault = ["POST", "PUT", "PATCH"].includes(method) ? args : undefined;
  const body = JSON.stringify(endpoint.body ? fillTemplate(endpoint.body, args) : byDefault);
  if (body) {
    headers.unshift(["content-type", "application/json"]);
    headers.push(["content-length", String(Buffer.byteLength(body))]);
  }
  return { method, url, headers: Object.fromEntries(headers), body, tokenFile, tokenHeader };
}

function fillUrl(template: string, args: Record<string, unknown>): URL {
  const [path = ""] = template.split("?");
  // Escaping cannot make a dot segment safe, because URL parsing reads %2E%2E as "..".
  for (const segment of path.split("/").filter((part) => part.includes("{"))) {
    const filled = fillText(segment, args);
    if (filled === "" || filled.split(/[/\\]/).some((part) => /^\.\.?$/.test(part))) {
      throw new Refusal(
        "invalid_args",
        `${segment} cannot be empty, or hold "." or ".." as a path`,
      );
    }
  }
  return new URL(fillText(template, args, encodeURIComponent));
}

function fillTexts(template: object, args: Record<string, unknown>): [string, string][] {
  const filled = Object.entries(fillTemplate(template, args) as object);
  return filled.map(([name, value]) => [name, asText(name, value)]);
}

/**
 * Sends it once, and follows no redirect. It rejects with `unavailable` if nothing was sent, and
 * with `interrupted` if the service may have acted.
 */
export async function send(call: HttpCall, seconds: number, cancel: AbortSignal) {
  const { method, url, body, tokenFile, tokenHeader } = call;
  const isSecure = url.protocol === "https:";
  const { request } = await import(isSecure ? "node:https" : "node:http");
  const token = tokenFile === undefined ? undefined : await readToken(tokenFile);
  const secret = tokenHeader ? { [tokenHeader]: token } : { authorization: `Bearer ${token}` };
  const headers = { ...call.headers, ...(token && secret) };
  cancel.throwIfAborted();
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const signal = AbortSignal.any([cancel, timeout]);
  let connected = false;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      // Each call opens a new connection. On a dead keep-alive one, a request that was never sent
      // would look like one whose answer was lost.
      (request as typeof import("node:http").request)(url, {
        method,
        headers,
        signal,
        agent: false,
      })
        .on("socket", (socket) =>
          socket.once(isSecure ? "secureConnect" : "connect", () => {
            connected = true;
          }),
        )
        .on("response", resolve)
        .on("error", reject)
        .end(body),
    );
    const text = await readText(response).catch(() => undefined);
    const status = response.statusCode as number;
    return { status, text: token ? text?.replaceAll(token, "[secret]") : text } as HttpAnswer;
  } catch (error) {
    if (!connected) cancel.throwIfAborted();
    const cause = timeout.aborted
      ? `no answer within ${seconds} s`
      : cancel.aborted
        ? (cancel.reason as Error).message
        : (error as NodeJS.ErrnoException).code;
    throw connected
      ? unknownResult(cause)
      : new Refusal("unavailable", `the service cannot be reached (${cause}); nothing was sent`);
  }
}

async function readToken(file: string): Promise<string> {
  const text = await readFile(file, "utf8").catch(({ code }) => {
    throw new Refusal("unavailable", `the tool's tokenFile cannot be read (${code})`);
  });
  const token = text.trim();
  if (token !== "" && HEADER_TEXT.test(token)) return token;
  throw new Refusal("unavailable", "the tool's tokenFile must hold one line of ASCII");
}

async function readText(response: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_ANSWER_BYTES) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
