import { setImmediate as nextTurn } from "node:timers/promises";
import { type Request, type Response, Router } from "express";
import { LoginLimiter } from "../bus/login-limiter.js";
import { hashSecret } from "../identity/secrets.js";
import { bearerToken } from "./auth.js";
import type { McpEndpoint } from "./mcp/endpoint.js";
import type { Services } from "./services.js";

/** `/mcp`, where an agent's password is its bearer token. */
export function mcpRoutes(services: Services): Router {
  const { records } = services;
  const logins = new LoginLimiter(records, "mcp");
  let endpoint: Promise<McpEndpoint> | undefined;
  return Router().all("/mcp", async (request, response) => {
    records.store.noticeOutsideChanges();
    const token = bearerToken(request) ?? "";
    const role = records.roles.withSecret(token);
    if (isFromAnotherSite(request)) {
      refuse(response, 403, "the request comes from another site");
    } else if (!role) {
      logins.failed(request.socket.remoteAddress, (limited) => {
        if (!limited) records.audit.record("login.refused", "unknown", { via: "mcp" });
        response.set("www-authenticate", "Bearer");
        refuse(response, limited ? 429 : 401, "the bearer token is not an agent's password");
      });
    } else if (request.method !== "POST") {
      refuse(response.set("allow", "POST"), 405, "answers come on the stream of their own POST");
    } else {
      endpoint ??= loadEndpoint(services);
      await (await endpoint).handle({ role, secretHash: hashSecret(token) }, request, response);
    }
  });
}

/**
 * Guards against DNS rebinding, in which another site points its name at this box so that its pages
 * count as same-origin. TLS rules that out, and without TLS only loopback names are accepted.
 */
function isFromAnotherSite(request: Request): boolean {
  const origin = request.get("origin");
  if (!origin) return false;
  const isOwnName = request.secure || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(request.hostname);
  return !isOwnName || origin !== `${request.protocol}://${request.get("host")}`;
}

/**
 * Loads the SDK one module at a time, so that the hub can renew a moving robot's lease in between.
 */
async function loadEndpoint(services: Services): Promise<McpEndpoint> {
  await import("@modelcontextprotocol/sdk/types.js");
  await nextTurn();
  await import("@modelcontextprotocol/sdk/server/index.js");
  await nextTurn();
  await import("./mcp/tools.js");
  await nextTurn();
  const { McpEndpoint } = await import("./mcp/endpoint.js");
  return new McpEndpoint(services);
}

function refuse(response: Response, status: number, message: string): void {
  response.status(status).json({ jsonrpc: "2.0", id: null, error: { code: -32_000, message } });
}
