import type { CompletionRequest } from "../../inference/inference.js";
import { stepSchema, type ToolDescription } from "../../protocol/plan.js";
import type { Grounding } from "./grounding.js";

export type ArgumentSchema = {
  enum?: unknown[];
  properties?: Record<string, ArgumentSchema>;
  required?: string[];
};

/** A grammar writes every property, so null stands for one that is left out. */
function withNulls(schema: ArgumentSchema): ArgumentSchema {
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([key, value]) => [
    key,
    schema.required?.includes(key)
      ? withNulls(value)
      : { anyOf: [{ type: "null" }, withNulls(value)] },
  ]);
  return { ...schema, properties: Object.fromEntries(properties) };
}

export const takesArguments = ({ schema }: ToolDescription) =>
  Object.keys(schema.properties ?? {}).length > 0;

/** Asks for the arguments of a tool that the compact language has no verb for. */
export function argumentsRequest(
  { name, description, schema }: ToolDescription,
  instruction: string,
): Pick<CompletionRequest, "system" | "prompt" | "schema" | "maxTokens"> {
  return {
    system: `Write the JSON arguments of the robot's tool ${name}: ${description}\nSchema: ${JSON.stringify(schema)}\nCopy numbers and names from the instruction as they are. Write null for what it does not say.`,
    prompt: instruction,
    schema: withNulls(schema),
    maxTokens: 256,
  };
}

const plain = (text: string) => text.toLowerCase().replace(/[_-]/g, " ");

const isLeftOut = (value: unknown): boolean =>
  value === null || (value?.constructor === Object && Object.values(value).every(isLeftOut));

/** Every number and text must be the instruction's. A length or an angle becomes SI. */
export function groundArguments(
  json: string,
  { name }: ToolDescription,
  instruction: string,
  grounding: Grounding,
): Record<string, unknown> {
  const missing = (key: string) =>
    grounding.ask(`What is the ${key} for ${name}?`, `${name} 的 ${key} 是什么？`);
  function ground(value: unknown, key: string): unknown {
    if (typeof value === "number") {
      const amounts = grounding.unclaimed(
        "length",
        "angle",
        "speed",
        "turnRate",
        "number",
        "other",
        "times",
      );
      const said = amounts.find(
        (m) => Number.parseFloat(m.text) === value || Math.abs(m.value - value) < 0.01,
      );
      return said ? grounding.claim(said).value : missing(key);
    }
    if (typeof value === "string") {
      for (const mention of grounding.unclaimed("place", "left", "right", "number")) {
        if (value.includes(mention.text)) grounding.claim(mention);
      }
      return value !== "" && plain(instruction).includes(plain(value)) ? value : missing(key);
    }
    if (Array.isArray(value)) return value.map((item) => ground(item, key));
    if (typeof value !== "object" || value === null) return value;
    const given = Object.entries(value).filter(([, item]) => !isLeftOut(item));
    return Object.fromEntries(given.map(([name, item]) => [name, ground(item, name)]));
  }
  let parsed: unknown;
  try {
    parsed = stepSchema.shape.args.parse(JSON.parse(json));
  } catch {
    return grounding.unsure();
  }
  return ground(parsed, "value") as Record<string, unknown>;
}
