import { isDeepStrictEqual } from "node:util";
import type { Records } from "../../identity/records.js";
import { durationInWords } from "../../missions/text.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { nameOf } from "../../protocol/quote.js";
import type { Robot } from "../../protocol/robot.js";
import { fieldAt } from "../../protocol/template.js";
import type { Inbox } from "../../router/inbox.js";
import { requestersOf, rolesOf } from "../rights.js";
import { sleep } from "../sleep.js";
import { objectSchema, perform, type Tool } from "../tool.js";
import type { Toolbox } from "../toolbox.js";

const DAY = 86_400;
const READ_EVERY_SECONDS = 0.25;
const WAITS = { risk: "none", forEveryone: true, repeatable: true, waits: true } as const;

const seconds = (description: string) => ({
  type: "number",
  minimum: 0,
  maximum: DAY,
  description,
});

export function waitTool(): Tool<{ seconds: number }> {
  return {
    ...WAITS,
    name: "wait",
    description: "Do nothing for a while.",
    schema: () => objectSchema({ seconds: seconds("seconds") }, ["seconds"]),
    prepare: (args) => ({
      summary: `Wait ${durationInWords(args.seconds)}`,
      run: (signal) => sleep(args.seconds, signal),
    }),
  };
}

interface Condition {
  above?: number;
  below?: number;
  equals?: unknown;
}

type WaitUntilArgs = Condition & {
  reading: string;
  args?: Record<string, unknown>;
  field: string;
  timeout?: number;
};

function holds(value: unknown, { above, below, equals }: Condition): boolean {
  if (equals !== undefined && !isDeepStrictEqual(value, equals)) return false;
  if (above === undefined && below === undefined) return true;
  return (
    typeof value === "number" && !(value <= (above as number)) && !(value >= (below as number))
  );
}

export function waitUntilTool(parts: {
  records: Records;
  toolbox: Toolbox;
  robot: Pick<Robot, "run">;
}): Tool<WaitUntilArgs> {
  const { records, toolbox, robot } = parts;
  const name = { type: "string", maxLength: 200 };
  return {
    ...WAITS,
    name: "wait_until",
    description: "Wait until a field of a reading holds, and return its value. Throws `timeout`.",
    isFunction: true,
    schema: () =>
      objectSchema(
        {
          reading: { ...name, description: "a tool that only reads, such as observe" },
          args: { type: "object", description: "that tool's arguments" },
          field: { ...name, description: "a path in its result, such as message.data" },
          above: { type: "number" },
          below: { type: "number" },
          equals: {},
          timeout: seconds("seconds, 60 by default"),
        },
        ["reading", "field"],
      ),
    prepare({ reading, args = {}, field, timeout = 60, ...condition }, context) {
      const permitted = () => toolbox.permitted(reading, rolesOf(context.request, records));
      const tool = permitted();
      if (tool.risk !== "none" || !tool.repeatable || tool.waits || tool.hasOwner) {
        throw new Refusal("invalid_args", `wait_until: ${reading} is not a tool that only reads`);
      }
      if (Object.keys(condition).length === 0) {
        throw new Refusal("invalid_args", "wait_until: expected above, below or equals");
      }
      toolbox.checkArguments([{ tool: reading, args }]);
      const action = tool.prepare(args, context);
      return {
        summary: `Wait up to ${durationInWords(timeout)} for ${reading}'s ${JSON.stringify(field)}: ${JSON.stringify(condition)}`,
        async run(signal) {
          const ends = records.clock.monotonic() + timeout * 1000;
          for (;;) {
            const supervisor = { signal, checkAgain: permitted };
            permitted();
            let last: string;
            try {
              const value = fieldAt(
                await perform(action, robot, { within: [] }, supervisor),
                field,
              );
              if (holds(value, condition)) return value;
              last = `${field} was ${JSON.stringify(value)?.slice(0, 200) ?? "missing"}`;
            } catch (error) {
              last = problemOf(error).reason;
            }
            const left = (ends - records.clock.monotonic()) / 1000;
            if (left <= 0)
              throw new Refusal("timeout", `it did not hold within ${timeout} s: ${last}`);
            await sleep(Math.min(left, READ_EVERY_SECONDS), signal);
          }
        },
      };
    },
  };
}

type AskArgs = { question: string; choices?: string[]; timeout?: number };

export function askTool(records: Records, inbox: Pick<Inbox, "ask">): Tool<AskArgs> {
  const choice = { type: "string", minLength: 1, maxLength: 256 };
  return {
    ...WAITS,
    name: "ask",
    description: "Ask an operator, and return the choice or the text. Throws `timeout`.",
    isFunction: true,
    schema: () =>
      objectSchema(
        {
          question: { type: "string", minLength: 1, maxLength: 2000 },
          choices: { type: "array", items: choice, maxItems: 12 },
          timeout: seconds("seconds, 600 by default"),
        },
        ["question"],
      ),
    prepare: ({ question, choices = [], timeout = 600 }, { request }) => ({
      summary: `Ask ${JSON.stringify(question)}`,
      async run(signal) {
        const { session, task } = request;
        const from = requestersOf(rolesOf(request, records)).at(-1)?.id ?? request.from;
        const late = new AbortController();
        const why = new Refusal("timeout", `nobody answered within ${timeout} s`);
        const timer = setTimeout(() => late.abort(why), timeout * 1000);
        const item = {
          ...{ kind: "question" as const, from, session, task },
          ...{ title: `A mission of ${from} asks`, text: question },
          quotes: [{ by: `a mission of ${nameOf(from)}`, text: question }],
          choices: [...new Set(choices)].map((id) => ({ id, label: id })),
        };
        const answer = await inbox
          .ask(item, AbortSignal.any([signal, late.signal]))
          .finally(() => clearTimeout(timer));
        return choices.length > 0 ? answer.choice : answer.text;
      },
    }),
  };
}
