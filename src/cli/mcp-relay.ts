import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  ErrorCode,
  isJSONRPCRequest,
  type JSONRPCMessage,
} from "@modelcontextprotocol/sdk/types.js";
import type { Invitation } from "../protocol/invitation.js";
import { problemOf } from "../protocol/problem.js";

/** A client may close stdin right after its last call, and that may be a stop. */
const LAST_ANSWERS_MS = 1500;

/**
 * Passes each message on stdin to the gateway, and its answers to stdout, until stdin ends. The
 * SDK's HTTP client is no use here: it takes no authority, and leaves a call hanging if its stream breaks.
 */
export async function relayStdio(url: URL, { password, ca }: Invitation["direct"]): Promise<void> {
  const stdio = new StdioServerTransport();
  const open = new Set<ClientRequest>();
  const options = {
    method: "POST",
    // A connection that was kept open may have died since, and would take a stop with it.
    agent: false,
    ca,
    headers: {
      authorization: `Bearer ${password}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-session-id": randomUUID(),
    },
  };

  /** Resolves with whether the gateway answered it. */
  async function post(message: JSONRPCMessage): Promise<boolean> {
    const request = (url.protocol === "https:" ? https : http).request(url, options);
    if (isJSONRPCRequest(message)) open.add(request);
    request.on("close", () => open.delete(request));
    request.end(JSON.stringify(message));
    const [response] = (await once(request, "response")) as [IncomingMessage];
    // From here on, a broken connection shows as the end of the response.
    request.on("error", () => {});
    if ((response.statusCode ?? 0) >= 300) throw new Error(await refusalIn(response));
    let isAnswered = false;
    const lines = createInterface({ input: response }).on("error", () => {});
    lines.on("line", (line) => {
      if (!line.startsWith("data: ")) return;
      const answer = JSON.parse(line.slice("data: ".length));
      isAnswered ||= "id" in answer;
      void stdio.send(answer);
    });
    await new Promise((closed) => response.on("close", closed));
    return isAnswered;
  }

  stdio.onerror = (error) => console.error(`interlock: ${error.message}`);
  stdio.onmessage = async (message) => {
    const failure = await post(message).then(
      (isAnswered) => (isAnswered ? undefined : "the connection broke; the call may have gone on"),
      (error) => problemOf(error).reason,
    );
    if (!failure || !isJSONRPCRequest(message)) return;
    const error = { code: ErrorCode.ConnectionClosed, message: `${url.origin}: ${failure}` };
    await stdio.send({ jsonrpc: "2.0", id: message.id, error });
  };
  await stdio.start();
  await once(process.stdin, "end");
  // The gateway then withdraws what has not started, as it does for any caller that goes away.
  setTimeout(() => {
    for (const request of open) request.destroy();
  }, LAST_ANSWERS_MS).unref();
}

async function refusalIn(response: IncomingMessage): Promise<string> {
  const status = `HTTP ${response.statusCode}`;
  try {
    return `${status}: ${JSON.parse(await text(response)).error.message}`;
  } catch {
    return status;
  }
}
