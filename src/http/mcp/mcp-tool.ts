import type { JsonSchema } from "../../gateway/tool.js";
import type { Envelope } from "../../protocol/envelope.js";
import type { Risk } from "../../protocol/plan.js";
import type { Args } from "./arguments.js";

/** What a call is sent as. The rest of the envelope comes from who calls, and when. */
export type Outgoing = Pick<Envelope, "to" | "type" | "body"> &
  Partial<Record<"session" | "replyTo" | "task" | "priority", unknown>>;

/** Arguments that go beside a tool's own, because an MQTT agent gives them in the envelope. */
export const OPTIONS = {
  queue: {
    type: "boolean",
    description: "Wait for your turn if the robot is busy, in place of a device_busy refusal.",
  },
  priority: { type: "string", enum: ["high", "normal", "low"], description: "in the queue" },
  task: {
    type: "string",
    description:
      "If you do this because of a message: its task. Its sender's rights then bind too.",
  },
};
export type Option = keyof typeof OPTIONS;

/** A tool as an assistant has it. */
export interface McpTool {
  name: string;
  description: string;
  schema: JsonSchema;
  options?: Option[];
  risk?: Risk;
  /** `adds` undoes nothing. `changes` may overwrite or end something, or move the robot. */
  effect: "reads" | "adds" | "changes";
  /** Calling it twice does no more than calling it once. */
  repeatable?: boolean;
  /** It reaches past the gateway: to the robot, to a service, or to another agent. */
  reachesOut?: boolean;
  /** It is declared in the config, so any value that its schema allows may mean something. */
  isDeclared?: boolean;
  /** Absent for a tool that the endpoint answers itself. */
  message?(args: Args): Outgoing;
}
