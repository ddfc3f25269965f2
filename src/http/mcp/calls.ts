import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import type { Response } from "express";
import * as z from "zod";
import { parseOrRefuse } from "../../protocol/parse.js";
import { type Result, refused } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { RateLimiter } from "../../router/rate-limiter.js";
import type { Services } from "../services.js";
import { type Args, hasOptionalZero } from "./arguments.js";
import { imagesOf } from "./images.js";
import { sendMail, takeMail } from "./mail.js";
import type { McpTool } from "./mcp-tool.js";
import { PendingCalls } from "./pending-calls.js";
import { MAIL_SEND } from "./team-tools.js";
import { type Caller, type Handle, ToolCall, whyCutOff } from "./tool-call.js";
import type { McpTools } from "./tools.js";

const handleSchema = z.strictObject({ request: z.string().max(128) });
const mailSchema = z.strictObject({ wait: z.number().min(0).default(0) });

const ZERO_HINT = "A 0 counts as a value. Send null for an argument that you do not use.";

/** One call of a tool: who makes it, and how it can end early. */
export interface Exchange {
  caller: Caller;
  session: string;
  response: Response;
  /** Milliseconds until it is answered, whether or not its work has ended. */
  patience: number;
  /** It aborts when the caller cancels. */
  cancelled: AbortSignal;
  onProgress(words: string): void;
}

type Answer = Result | Handle;

/** Carries out the calls of tools. */
export class Calls {
  private readonly pending: PendingCalls;

  /** `rate` is for what does not pass the entrance, which has the agent's own limit. */
  constructor(
    private readonly services: Services,
    private readonly tools: McpTools,
    private readonly rate: RateLimiter,
  ) {
    this.pending = new PendingCalls(services);
  }

  async make(exchange: Exchange, name: string, given: Args): Promise<CallToolResult> {
    const { records, router, gateway } = this.services;
    const { role } = exchange.caller;
    const tool = this.tools.get(name, role);
    let [answer, session]: [Answer, string] = [{ outcome: "succeeded" }, exchange.session];
    let hint: string | undefined;
    try {
      const args = this.tools.argumentsOf(tool, given);
      const begun = await this.begin(exchange, tool, args);
      if (begun instanceof ToolCall) session = begun.session;
      answer = begun instanceof ToolCall ? await this.waitFor(exchange, begun) : begun;
      const isBadArgument = "code" in answer && /invalid_args|out_of_range/.test(answer.code);
      if (isBadArgument && hasOptionalZero(args, tool.schema)) hint = ZERO_HINT;
    } catch (error) {
      const problem = problemOf(error);
      if (this.rate.allows(role.id)) {
        records.audit.record("message.refused", role.id, { code: problem.code });
      }
      answer = refused(problem);
    }
    // An assistant has no open connection to push mail to, so each answer counts its unread mail.
    const unreadMail = name === "mail_read" ? 0 : router.mailboxes.waitingFor(role.id);
    const whole = { ...answer, ...(hint && { hint }), ...(unreadMail > 0 && { unreadMail }) };
    const isMember = records.sessions.admits(session, role.id);
    const images = isMember ? imagesOf(answer, session, gateway.attachments) : [];
    return {
      content: [{ type: "text", text: JSON.stringify(whole) }, ...images],
      structuredContent: whole,
      isError: answer.outcome !== "succeeded" && answer.outcome !== "pending",
    };
  }

  /** The call that is to be waited for, or the answer if there is one already. */
  private async begin(exchange: Exchange, tool: McpTool, args: Args): Promise<ToolCall | Result> {
    const { caller, session } = exchange;
    const agent = caller.role.id;
    const message = this.tools.messageOf(agent, tool, args);
    if (message && tool === MAIL_SEND) {
      return sendMail(this.services, agent, { ...message, session: message.session ?? session });
    }
    if (message) {
      const call = new ToolCall(this.services, agent, session, message.type);
      call.send(message);
      return call;
    }
    if (!this.rate.allows(agent)) throw new Refusal("rate_limited", "too many calls a second");
    if (tool.name === "request_list") {
      return { outcome: "succeeded", result: this.pending.list(caller) };
    }
    if (tool.name === "mail_read") {
      return this.readMail(exchange, parseOrRefuse(mailSchema, args, "invalid_args").wait);
    }
    return this.pending.find(caller, parseOrRefuse(handleSchema, args, "invalid_args").request);
  }

  private async waitFor(exchange: Exchange, call: ToolCall): Promise<Answer> {
    const { caller, response, patience, cancelled, onProgress } = exchange;
    const hasHandle = this.pending.has(caller, call);
    const ended = new AbortController();
    const timer = setTimeout(() => ended.abort(), patience);
    const leave = () => {
      // A caller that has the handle can come back for the result.
      if (!hasHandle) call.abandon();
      ended.abort();
    };
    cancelled.addEventListener("abort", () => call.cancel(cancelled.reason));
    response.on("close", leave);
    if (response.closed) leave();
    const answer = await call.wait(caller, ended.signal, onProgress);
    response.off("close", leave);
    clearTimeout(timer);
    if (answer.outcome === "pending" && !hasHandle) this.pending.keep(caller, call);
    return answer;
  }

  private async readMail(exchange: Exchange, seconds: number): Promise<Result> {
    const { caller, session, response, patience, cancelled } = exchange;
    const { mailboxes } = this.services.router;
    const agent = caller.role.id;
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const until = AbortSignal.any([gone.signal, cancelled]);
    const mail = await takeMail(mailboxes, agent, Math.min(seconds * 1000, patience), until);
    const cutOff = whyCutOff(this.services, caller, session);
    if (cutOff) throw cutOff;
    // Mail that did not reach its reader stays for the next call.
    response.on("finish", () => until.aborted || mail.acknowledge());
    const more = Math.max(0, mailboxes.waitingFor(agent) - mail.messages.length);
    return { outcome: "succeeded", result: { messages: mail.messages, more } };
  }
}
