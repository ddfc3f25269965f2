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
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Request, Response } from "express";
import { packagePath } from "../../config/paths.js";
import { commonLimits } from "../../gateway/rights.js";
import { checkBody, MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import {
  type Result,
  type Risk,
  refused,
  type Step,
  type ToolDescription,
} from "../../protocol/plan.js";
import { type Problem, problemOf, Refusal } from "../../protocol/problem.js";
import { asksForStop } from "../../protocol/stop.js";
import { RateLimiter } from "../../router/rate-limiter.js";
import type { Services } from "../services.js";
import { type Caller, ToolCall } from "./tool-call.js";

const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));

const INSTRUCTIONS =
  "These tools ask a real robot's gateway, which may refuse with a code and a reason. Units are SI. " +
  "A call returns when the work has ended, which can take minutes if a person must approve it. " +
  "Call describe for the places. Call stop at once if anything seems unsafe.";

const APPROVAL: Record<Risk, string> = {
  none: "",
  normal: " It waits for an operator's approval, unless a standing grant covers it.",
  sensitive: " It waits for an operator's approval.",
  critical: " It waits for two operators' approval.",
};

/**
 * MCP over Streamable HTTP. Each POST stands alone, so a client goes on across a restart. The
 * session id only tells apart two clients of one agent, whose request ids would collide.
 */
export class McpEndpoint {
  private readonly calls = new Map<string, ToolCall>();
  private readonly jsonSchemaValidator = new AjvJsonSchemaValidator();
  /** Calls meet the agent's own limit at the entrance. This one is for the rest. */
  private readonly rate: RateLimiter;

  constructor(private readonly services: Services) {
    this.rate = new RateLimiter(services.records.clock, services.config.limits.messagesPerSecond);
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
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: this.toolsOf(caller) }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
      // A stop's arguments are dropped, so that nothing in them can hold it back.
      const args = asksForStop({ tool: params.name }) ? {} : (params.arguments ?? {});
      const step = { tool: params.name, args };
      const fault = this.faultOf(agent, step);
      if (fault) return asToolResult(refused(fault));
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      const call = new ToolCall(this.services, caller, {
        session: this.sessionOf(agent, request),
        step,
        onProgress(message) {
          if (progressToken === undefined) return;
          const params = { progressToken, progress: ++progress, message };
          extra.sendNotification({ method: "notifications/progress", params }).catch(() => {});
        },
      });
      const abandon = () => call.abandon();
      const key = keyOf(extra.requestId);
      this.calls.set(key, call);
      response.on("close", abandon);
      if (response.closed) abandon();
      const result = await call.result;
      response.off("close", abandon);
      this.calls.delete(key);
      return asToolResult(result);
    });
    server.setNotificationHandler(CancelledNotificationSchema, ({ params }) => {
      const why = new Refusal("cancelled", `${agent} cancelled it`);
      this.calls.get(keyOf(params.requestId))?.cancel(why);
    });
    return server;
  }

  /** What would not survive being written as an envelope: deep nesting, and 1e999. */
  private faultOf(agent: string, step: Step): Problem | undefined {
    try {
      checkBody(step);
      return undefined;
    } catch (error) {
      const problem = problemOf(error);
      const detail = { code: problem.code };
      if (this.rate.allows(agent))
        this.services.records.audit.record("message.refused", agent, detail);
      return problem;
    }
  }

  private toolsOf({ role }: Caller): Tool[] {
    if (!this.rate.allows(role.id)) throw new McpError(ErrorCode.InvalidRequest, "rate_limited");
    const tools = this.services.gateway.toolbox.describe([role], commonLimits([role.scope]));
    // An assistant never sees a request's id. It cancels in MCP's own way.
    return tools.filter(({ name }) => name !== "cancel").map(asMcpTool);
  }

  /** An agent in no session is refused as `not_a_member`, but for its stop. */
  private sessionOf(agent: string, { query }: Request): string {
    if (typeof query.session === "string" && query.session) return query.session;
    return this.services.records.sessions.of(agent)[0]?.id ?? "(none)";
  }
}

function asMcpTool({ name, description, risk, schema }: ToolDescription): Tool {
  return {
    name,
    description: description + APPROVAL[risk],
    inputSchema: { ...schema, type: "object" },
    // A hint that a tool is destructive makes assistants ask first, which a stop must not wait for.
    annotations: {
      readOnlyHint: name === "observe" || name === "describe",
      destructiveHint: risk !== "none",
    },
  };
}

function asToolResult(result: Result): CallToolResult {
  return {
    content: [{ type: "text", text: JSON.stringify(result) }],
    structuredContent: { ...result },
    isError: result.outcome !== "succeeded",
  };
}
