import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  CancelledNotificationSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Request, Response } from "express";
import { z } from "zod";
import { packagePath } from "../../config/paths.js";
import { checkBody, MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { type Result, refused } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { RateLimiter } from "../../router/rate-limiter.js";
import type { Services } from "../services.js";
import { imagesOf } from "./images.js";
import { PendingCalls } from "./pending-calls.js";
import { type Caller, type Handle, ToolCall } from "./tool-call.js";
import { bodyOf, isMcpTool, toolsOf } from "./tools.js";

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));

const INSTRUCTIONS =
  "These tools ask a real robot's gateway, which may refuse with a code and a reason. Units are SI. " +
  'A call returns when the work has ended. If that takes long, it is answered "pending" and goes on: ' +
  "call wait_for_request. Send a job of several steps as one mission_run. " +
  "Call describe for the places. Call stop at once if anything seems unsafe.";

/** Seconds until a call is answered with a handle. The official client gives up after 60. */
const DEFAULT_WAIT = 45;
/** A mistake in the address takes the default, because a refusal would hold back a stop too. */
const waitSchema = z.coerce.number().min(0.1).max(86_400).catch(DEFAULT_WAIT);
const handleSchema = z.strictObject({ request: z.string().max(128) });

/** One POST, and who made it. */
interface Exchange {
  caller: Caller;
  request: Request;
  response: Response;
}

/**
 * MCP over Streamable HTTP. Each POST stands alone, so a client goes on across a restart. The
 * session id only tells apart two clients of one agent, whose request ids would collide.
 */
export class McpEndpoint {
  /** What each open POST waits for, by the id that a cancellation would name. */
  private readonly awaited = new Map<string, ToolCall>();
  private readonly pending: PendingCalls;
  private readonly jsonSchemaValidator = new AjvJsonSchemaValidator();
  /** Calls meet the agent's own limit at the entrance. This one is for the rest. */
  private readonly rate: RateLimiter;

  constructor(private readonly services: Services) {
    this.pending = new PendingCalls(services);
    this.rate = new RateLimiter(services.records.clock, services.config.limits.messagesPerSecond);
  }

  async handle(caller: Caller, request: Request, response: Response): Promise<void> {
    const client = request.get("mcp-session-id");
    if (!client) response.set("mcp-session-id", randomUUID());
    const server = this.serverFor({ caller, request, response });
    const transport = new StreamableHTTPServerTransport({ maxRequestBodySize: MAX_ENVELOPE_BYTES });
    response.on("close", () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }

  private serverFor(exchange: Exchange): Server {
    const { records, config, gateway } = this.services;
    const { caller, request } = exchange;
    const agent = caller.role.id;
    const keyOf = (id: unknown) => JSON.stringify([agent, request.get("mcp-session-id"), id]);
    const server = new Server(
      { name: `interlock-${config.robot.id}`, version },
      {
        capabilities: { tools: {} },
        instructions: INSTRUCTIONS,
        jsonSchemaValidator: this.jsonSchemaValidator,
      },
    );
    server.oninitialized = () => {
      if (this.rate.allows(agent)) records.audit.record("login", agent, { via: "mcp" });
    };
    server.setRequestHandler(ListToolsRequestSchema, () => {
      if (!this.rate.allows(agent)) throw new McpError(ErrorCode.InvalidRequest, "rate_limited");
      return { tools: toolsOf(caller.role, gateway.toolbox) };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
      const call = this.callFor(exchange, params.name, params.arguments ?? {});
      if (!(call instanceof ToolCall)) return asToolResult(call);
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      const key = keyOf(extra.requestId);
      this.awaited.set(key, call);
      const answer = await this.waitFor(exchange, call, (message) => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        extra.sendNotification({ method: "notifications/progress", params }).catch(() => {});
      });
      this.awaited.delete(key);
      const isMember = records.sessions.admits(call.session, agent);
      return asToolResult(
        answer,
        isMember ? imagesOf(answer, call.session, gateway.attachments) : [],
      );
    });
    server.setNotificationHandler(CancelledNotificationSchema, ({ params }) => {
      const why = new Refusal("cancelled", `${agent} cancelled it`);
      this.awaited.get(keyOf(params.requestId))?.cancel(why);
    });
    return server;
  }

  /** The request that is to be waited for, or the answer if there is one already. */
  private callFor({ caller, request }: Exchange, tool: string, args: Record<string, unknown>) {
    const { records, gateway } = this.services;
    const agent = caller.role.id;
    try {
      if (tool === "wait_for_request" && isMcpTool(tool, gateway.toolbox)) {
        if (!this.rate.allows(agent)) throw new Refusal("rate_limited", "too many calls a second");
        return this.pending.find(caller, parseOrRefuse(handleSchema, args, "invalid_args").request);
      }
      const body = bodyOf(tool, args, gateway.toolbox);
      // Deep nesting and 1e999 would not survive being written as an envelope.
      checkBody(body);
      const call = new ToolCall(this.services, agent, this.sessionOf(agent, request));
      call.send(body);
      return call;
    } catch (error) {
      const problem = problemOf(error);
      if (this.rate.allows(agent)) {
        records.audit.record("message.refused", agent, { code: problem.code });
      }
      return refused(problem);
    }
  }

  private async waitFor(exchange: Exchange, call: ToolCall, onProgress: (words: string) => void) {
    const { caller, request, response } = exchange;
    const hasHandle = this.pending.has(caller, call);
    const ended = new AbortController();
    const timer = setTimeout(() => ended.abort(), waitSchema.parse(request.query.wait) * 1000);
    const leave = () => {
      // A caller that has the handle can come back for the result.
      if (!hasHandle) call.abandon();
      ended.abort();
    };
    response.on("close", leave);
    if (response.closed) leave();
    const answer = await call.wait(caller, ended.signal, onProgress);
    response.off("close", leave);
    clearTimeout(timer);
    if (answer.outcome === "pending" && !hasHandle) this.pending.keep(caller, call);
    return answer;
  }

  /** An agent in no session is refused as `not_a_member`, but for its stop. */
  private sessionOf(agent: string, { query }: Request): string {
    if (typeof query.session === "string" && query.session) return query.session;
    return this.services.records.sessions.of(agent)[0]?.id ?? "(none)";
  }
}

function asToolResult(
  answer: Result | Handle,
  images: CallToolResult["content"] = [],
): CallToolResult {
  return {
    content: [{ type: "text", text: JSON.stringify(answer) }, ...images],
    structuredContent: { ...answer },
    isError: answer.outcome !== "succeeded" && answer.outcome !== "pending",
  };
}
