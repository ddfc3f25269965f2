import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import {
  CallToolRequestSchema,
  CancelledNotificationSchema,
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Request, Response } from "express";
import * as z from "zod";
import { packagePath } from "../../config/paths.js";
import { MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import { Refusal } from "../../protocol/problem.js";
import { RateLimiter } from "../../router/rate-limiter.js";
import type { Services } from "../services.js";
import { Calls } from "./calls.js";
import { Resources } from "./resources.js";
import type { Caller } from "./tool-call.js";
import { McpTools } from "./tools.js";

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));

const INSTRUCTIONS =
  "These tools ask a real robot's gateway, which may refuse with a code and a reason. Units are SI. " +
  'A call returns when the work has ended. If that takes long, it is answered "pending" and goes on: ' +
  "call wait_for_request. Send a job of several steps as one mission_run. " +
  "Send null, never 0, for an argument that you do not use. " +
  "Call describe for the places and the other agents, and mail_read when an answer has unreadMail. " +
  "Call stop at once if anything seems unsafe.";

/** Seconds until a call is answered with a handle. The official client gives up after 60. */
const DEFAULT_WAIT = 45;
/** A mistake in the address takes the default, because a refusal would hold back a stop too. */
const waitSchema = z.coerce.number().min(0.1).max(86_400).catch(DEFAULT_WAIT);

/**
 * MCP over Streamable HTTP. Each POST stands alone, so a client goes on across a restart. The
 * session id only tells apart two clients of one agent, whose request ids would collide.
 */
export class McpEndpoint {
  /** For each open call, by the id that a cancellation would name. */
  private readonly cancellers = new Map<string, AbortController>();
  private readonly jsonSchemaValidator = new AjvJsonSchemaValidator();
  /** Messages meet the agent's own limit at the entrance. This one is for the rest. */
  private readonly rate: RateLimiter;
  private readonly tools: McpTools;
  private readonly calls: Calls;
  private readonly resources: Resources;

  constructor(private readonly services: Services) {
    this.rate = new RateLimiter(services.records.clock, services.config.limits.messagesPerSecond);
    this.tools = new McpTools(services);
    this.calls = new Calls(services, this.tools, this.rate);
    this.resources = new Resources(services);
  }

  async handle(caller: Caller, request: Request, response: Response): Promise<void> {
    const client = request.get("mcp-session-id");
    if (!client) response.set("mcp-session-id", randomUUID());
    const server = this.serverFor(caller, request, response);
    const transport = new StreamableHTTPServerTransport({ maxRequestBodySize: MAX_ENVELOPE_BYTES });
    response.on("close", () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }

  private serverFor(caller: Caller, request: Request, response: Response): Server {
    const { records, config } = this.services;
    const { role } = caller;
    const session = this.sessionOf(role.id, request);
    const keyOf = (id: unknown) => JSON.stringify([role.id, request.get("mcp-session-id"), id]);
    const withinRate = <T>(answer: () => T): T => {
      if (!this.rate.allows(role.id)) throw new McpError(ErrorCode.InvalidRequest, "rate_limited");
      return answer();
    };
    const server = new Server(
      { name: `interlock-${config.robot.id}`, version },
      {
        capabilities: { tools: {}, resources: {} },
        instructions: INSTRUCTIONS,
        jsonSchemaValidator: this.jsonSchemaValidator,
      },
    );
    server.oninitialized = () => {
      if (this.rate.allows(role.id)) records.audit.record("login", role.id, { via: "mcp" });
    };
    server.setRequestHandler(ListToolsRequestSchema, () =>
      withinRate(() => ({ tools: this.tools.list(role) })),
    );
    server.setRequestHandler(ListResourcesRequestSchema, () =>
      withinRate(() => ({ resources: this.resources.list(role, session) })),
    );
    server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: [] }));
    server.setRequestHandler(ReadResourceRequestSchema, ({ params }) =>
      withinRate(() => this.resources.read(params.uri, role, session)),
    );
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => {
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      const onProgress = (message: string) => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        extra.sendNotification({ method: "notifications/progress", params }).catch(() => {});
      };
      const [key, canceller] = [keyOf(extra.requestId), new AbortController()];
      this.cancellers.set(key, canceller);
      const patience = waitSchema.parse(request.query.wait) * 1000;
      const cancelled = canceller.signal;
      const exchange = { caller, session, response, patience, cancelled, onProgress };
      return this.calls
        .make(exchange, params.name, params.arguments ?? {})
        .finally(() => this.cancellers.delete(key));
    });
    server.setNotificationHandler(CancelledNotificationSchema, ({ params }) => {
      const why = new Refusal("cancelled", `${role.id} cancelled it`);
      this.cancellers.get(keyOf(params.requestId))?.abort(why);
    });
    return server;
  }

  /** An agent in no session is refused as `not_a_member`, but for its stop. */
  private sessionOf(agent: string, { query }: Request): string {
    if (typeof query.session === "string" && query.session) return query.session;
    return this.services.records.sessions.of(agent)[0]?.id ?? "(none)";
  }
}
