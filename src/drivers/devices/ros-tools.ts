import { timeoutOf } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import type { OwnTool, RosBinding } from "../../config/sections/own-tools.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { fieldAt, fillTemplate } from "../../protocol/template.js";
import { unknownResult } from "../../protocol/unknown-result.js";
import { CancelIgnored } from "../driver.js";
import { RosAction } from "../ros2/action.js";
import type { RosNode } from "../ros2/ros-node.js";
import { LatestMessage } from "./latest-message.js";
import { jsonOf, MessageBuilder, type MessageClass } from "./ros-values.js";

type Invoke<Input> = (input: Input, signal: AbortSignal) => Promise<unknown>;
type Args = Record<string, unknown>;

const MAX_RESULT_CHARACTERS = 64 * 1024;

/** The tools that are bound to ROS, by name. It refuses a binding that could never work. */
export function bindRosTools(ros: RosNode, tools: Config["tools"], clock: Clock) {
  const bound = new Map<string, Invoke<Args>>();
  for (const [name, tool] of Object.entries(tools)) {
    if (!tool.ros) continue;
    try {
      bound.set(name, bind(ros, tool, tool.ros, clock));
    } catch (error) {
      const { code, reason } = problemOf(error);
      throw new Refusal(code, `tools.${name}.ros: ${reason}`);
    }
  }
  return bound;
}

/** The type of what the tool sends. It refuses if that is missing, or the template does not fit. */
export function checkBinding(ros: RosNode, { schema }: OwnTool, binding: RosBinding): MessageClass {
  const { type, service, action, read, message } = binding;
  const loaded = ros.rcl.require(ros.requireType(type));
  const sent = service
    ? (loaded as { Request: MessageClass }).Request
    : action
      ? (loaded as { Goal: MessageClass }).Goal
      : (loaded as MessageClass);
  const asArguments = Object.keys(schema.properties).map((name) => [name, "{argument}"]);
  if (!read) {
    new MessageBuilder(ros.rcl, true).build(sent, message ?? Object.fromEntries(asArguments));
  }
  return sent;
}

function bind(ros: RosNode, tool: OwnTool, binding: RosBinding, clock: Clock): Invoke<Args> {
  const sent = checkBinding(ros, tool, binding);
  const seconds = timeoutOf(tool);
  if (binding.read) {
    const latest = new LatestMessage(ros, binding.read, binding, clock);
    return async (_, signal) => {
      const { message, ageSeconds } = await latest.get(seconds, signal);
      // A `success` field of a topic is data, so only an explicit condition can fail a read.
      return { message: (binding.succeededIf ? judged : resultOf)(message, binding), ageSeconds };
    };
  }
  const send = (binding.topic ? publisher : binding.service ? caller : goalSender)(
    ros,
    binding,
    seconds,
  );
  const builder = new MessageBuilder(ros.rcl);
  return async (args, signal) =>
    send(builder.build(sent, fillTemplate(binding.message, args) ?? args), signal);
}

function publisher(ros: RosNode, { type, topic = "" }: RosBinding): Invoke<object> {
  const out = ros.publisher(type, topic, "reliable");
  return async (message) => {
    const subscribers = out.subscriptionCount;
    if (subscribers === 0) {
      throw new Refusal("unavailable", `nothing subscribes to ${topic} as ${type}`);
    }
    out.publish(message);
    return { subscribers };
  };
}

function caller(ros: RosNode, binding: RosBinding, seconds: number): Invoke<object> {
  const { type, service = "" } = binding;
  const client = ros.node.createClient(type, service);
  return async (request, cancel) => {
    if (!client.isServiceServerAvailable()) {
      throw new Refusal("unavailable", `nothing serves ${service}`);
    }
    const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
    const response = await client
      .sendRequestAsync(request, { signal: AbortSignal.any([cancel, timeout]) })
      .catch((error) => {
        const late = `no answer within ${seconds} s`;
        throw unknownResult(timeout.aborted ? late : problemOf(cancel.reason ?? error).reason);
      });
    return judged(response, binding);
  };
}

function goalSender(ros: RosNode, binding: RosBinding, seconds: number): Invoke<object> {
  const action = new RosAction(ros, binding.type, binding.action as string);
  return async (goal, signal) => {
    const wasAvailable = action.isAvailable;
    const { status, result } = await action.run(goal, signal, seconds * 1000).catch((error) => {
      if (!wasAvailable || action.isAvailable) throw error;
      // No server is left to cancel the goal or report its end, so the device may still be moving.
      throw new CancelIgnored(unknownResult(`${action.name} went away`).message);
    });
    if (status === "succeeded") return judged(result, binding);
    throw failure(`${action.name} was ${status}`, result);
  };
}

/** Many servers answer normally, and say in a field that they failed. */
function judged(answer: unknown, binding: RosBinding): unknown {
  const hasFlag = typeof fieldAt(answer, "success") === "boolean";
  const wanted = Object.entries(binding.succeededIf ?? (hasFlag ? { success: true } : {}));
  const unmet = wanted.find(([path, value]) => jsonOf(fieldAt(answer, path)) !== jsonOf(value));
  if (unmet) throw failure(`${unmet[0]} is not ${unmet[1]}`, answer);
  return resultOf(answer, binding);
}

function failure(cause: string, answer: unknown): Refusal {
  return new Refusal("tool_failed", `${cause}: ${jsonOf(answer).slice(0, 300).toWellFormed()}`);
}

function resultOf(message: unknown, { fields }: RosBinding): unknown {
  const picked = fields && Object.fromEntries(fields.map((path) => [path, fieldAt(message, path)]));
  const text = jsonOf(picked ?? message);
  if (text.length <= MAX_RESULT_CHARACTERS) return JSON.parse(text);
  return { omitted: `over ${MAX_RESULT_CHARACTERS} characters as JSON: choose some with fields` };
}
