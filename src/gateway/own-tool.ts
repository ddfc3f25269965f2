import { timeoutOf } from "../config/lookups.js";
import type { OwnTool } from "../config/sections/own-tools.js";
import { MAX_BODY_DEPTH } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import { asText, fieldAt, fillTemplate } from "../protocol/template.js";
import { unknownResult } from "../protocol/unknown-result.js";
import { type HttpCall, MAX_ANSWER_BYTES, prepareCall, send } from "./http-call.js";
import type { Action, Tool } from "./tool.js";

type Args = Record<string, unknown>;

/** With these statuses a proxy has given up waiting, and the service may still have acted. */
const LOST_BY_PROXY = [502, 504];

const BYPASS: Record<string, string> = {
  base: "The robot drives itself for this: the guard does not check it for obstacles, zones or speed. Stop cancels it.",
  arm: "The arm moves by itself for this: its joint limits are not checked. Stop cancels it.",
};

/** A tool that an integrator declared in the config. */
export function ownTool(name: string, declared: OwnTool): Tool {
  const { description, schema, http, ros } = declared;
  // Whatever acts on the robot takes a device, so that the stop latch covers it.
  const device = declared.device ?? (ros && !ros.read ? name : undefined);
  const defaults = Object.entries(schema.properties).flatMap(([key, property]) =>
    property.default === undefined ? [] : [[key, property.default]],
  );
  return {
    name,
    description,
    risk: declared.risk ?? (ros?.read ? "none" : "normal"),
    device,
    repeatable: http ? http.method === "GET" && declared.risk === "none" : !!ros?.read,
    hasOwner: !!(declared.owner?.argument ?? declared.owner?.lookup),
    warning: !http && Object.hasOwn(BYPASS, `${device}`) ? BYPASS[`${device}`] : undefined,
    schema: () => schema,
    prepare(given): Action {
      const args: Args = { ...Object.fromEntries(defaults), ...given };
      const owner = ownerFinder(declared, args);
      const shown = { summary: summaryOf(description, args), findOwner: owner };
      if (!http) {
        // Fill the template now, so that bad arguments are refused before anyone approves them.
        fillTemplate(ros?.message, args);
        return { ...shown, step: { kind: "ros", tool: name, args } };
      }
      const call = prepareCall(http, args);
      return {
        ...shown,
        async run(signal) {
          await owner?.(signal);
          return deliver(call, timeoutOf(declared), signal);
        },
      };
    },
  };
}

/** Every argument is shown as JSON, so that its text cannot pass for part of the description. */
function summaryOf(description: string, args: Args): string {
  const pairs = Object.entries(args).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const words = description.replace(/\.$/, "");
  return pairs.length > 0 ? `${words} (${pairs.join(", ")})` : words;
}

/**
 * Returns a function that finds the resource's owner. It refuses if the owner changes, because the
 * first owner is the one who approved.
 */
function ownerFinder(declared: OwnTool, args: Args): Action["findOwner"] {
  const { argument, lookup } = declared.owner ?? {};
  if (argument) return () => asText(argument, args[argument]);
  if (!lookup) return undefined;
  const call = prepareCall(lookup, args);
  let first: string | undefined;
  return async (signal) => {
    const { status, text } = await send(call, timeoutOf(declared), signal).catch(() => {
      signal.throwIfAborted();
      throw new Refusal("unavailable", "the service that knows the owner does not answer");
    });
    if (status === 404) throw new Refusal("not_found", "the service knows no such thing");
    const owner = status === 200 && text ? fieldAt(jsonOrText(text), lookup.field) : undefined;
    if (typeof owner !== "string" || owner === "") {
      throw new Refusal("unavailable", `the service named no owner (status ${status})`);
    }
    first ??= owner;
    if (owner !== first) throw new Refusal("conflict", "its owner has changed since it was asked");
    return owner;
  };
}

async function deliver(call: HttpCall, seconds: number, signal: AbortSignal): Promise<unknown> {
  const { status, text } = await send(call, seconds, signal);
  if (LOST_BY_PROXY.includes(status)) throw unknownResult(`status ${status}`);
  if (status >= 300) {
    const detail = status < 400 ? "a redirect, which is not followed" : text?.slice(0, 200);
    const reason = [`the service answered ${status}`, detail?.toWellFormed()].filter(Boolean);
    throw new Refusal("tool_failed", reason.join(": "));
  }
  if (text !== undefined) return { status, body: jsonOrText(text) };
  return { status, omitted: `the body was cut off, or over ${MAX_ANSWER_BYTES} bytes` };
}

/** The JSON value, or the text itself if it is not JSON that an envelope can carry. */
function jsonOrText(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return nestsWithin(value, MAX_BODY_DEPTH / 2) ? value : text;
  } catch {
    return text;
  }
}

function nestsWithin(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}
