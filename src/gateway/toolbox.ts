import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { AJV_OPTIONS } from "../config/own-tool-checks.js";
import type { Role } from "../identity/roles.js";
import type { Step, ToolDescription } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { type JsonSchema, type Limits, permissionOf, type Tool } from "./tool.js";

const RANGE_KEYWORDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

/** The tools that exist, who may use them, and whether their arguments are sound. */
export class Toolbox {
  private readonly tools = new Map<string, Tool>();
  /** The config has checked its tools' schemas, and checking again would slow every start. */
  private readonly ajv = new Ajv({ ...AJV_OPTIONS, validateSchema: false });
  private readonly validators = new Map<string, ValidateFunction>();

  add<Args>(tool: Tool<Args>): void {
    if (this.tools.has(tool.name))
      throw new Refusal("conflict", `two tools are named "${tool.name}"`);
    this.tools.set(tool.name, tool as Tool);
  }

  names(): string[] {
    return [...this.tools.keys()];
  }

  get(name: string): Tool | undefined {
    return this.tools.get(name);
  }

  allows(name: string, chain: Role[]): boolean {
    const tool = this.tools.get(name);
    return !!tool && chain.every((role) => mayUse(role, tool));
  }

  /** The tool, if every agent in the chain may use it. */
  permitted(name: string, chain: Role[]): Tool {
    const tool = this.tools.get(name);
    if (!tool) throw new Refusal("not_permitted", `there is no tool "${name}"`);
    const without = chain.find((role) => !mayUse(role, tool));
    if (without)
      throw new Refusal("not_permitted", `${without.id} may not use ${permissionOf(tool)}`);
    return tool;
  }

  /**
   * Like `permitted`, but it also refuses a tool that this robot cannot do, such as a car's `turn`.
   */
  callable(name: string, chain: Role[]): Tool {
    const tool = this.permitted(name, chain);
    if (tool.impossible) throw Refusal.of(tool.impossible);
    return tool;
  }

  /** Reports a malformed argument in any step before it reports one that is out of range. */
  checkArguments(steps: Step[]): void {
    const faults = steps.flatMap(({ tool, args }, index) => {
      const validate = this.validator((this.tools.get(tool) as Tool).schema());
      const where = steps.length > 1 ? `step ${index + 1}, ${tool}` : tool;
      return (validate(args) ? [] : (validate.errors ?? [])).map((error) => ({ where, error }));
    });
    const shape = faults.find(({ error }) => !RANGE_KEYWORDS.includes(error.keyword));
    const fault = shape ?? faults[0];
    if (!fault) return;
    throw new Refusal(
      shape ? "invalid_args" : "out_of_range",
      `${fault.where}: ${faultInWords(fault.error)}`,
    );
  }

  /** The tools that the whole chain may use, or the functions for missions. */
  describe(chain: Role[], limits: Limits, functions = false): ToolDescription[] {
    return [...this.tools.values()]
      .filter((tool) => !!tool.isFunction === functions && !tool.impossible)
      .filter((tool) => chain.every((role) => mayUse(role, tool)))
      .map((tool) => ({
        name: tool.name,
        description: tool.description,
        risk: tool.risk,
        schema: tool.schema(limits),
      }));
  }

  /** The reason for each tool that this robot cannot do. Undefined if it can do them all. */
  impossible(): Record<string, string> | undefined {
    const reasons = [...this.tools.values()].flatMap(({ name, impossible }) =>
      impossible ? [[name, impossible.reason]] : [],
    );
    return reasons.length > 0 ? Object.fromEntries(reasons) : undefined;
  }

  /**
   * Call this at start-up. Compiling blocks the hub long enough for a running step's lease to
   * lapse.
   */
  compileSchemas(): void {
    for (const tool of this.tools.values()) this.validator(tool.schema());
  }

  /** For a user's schema that the config has not checked. It throws if that is no JSON Schema. */
  checkAndCompile(schema: JsonSchema): void {
    this.ajv.validateSchema(schema, true);
    this.validator(schema);
  }

  /** Keyed by the schema's text, because an arm's limits can arrive after the start. */
  validator(schema: JsonSchema): ValidateFunction {
    const key = JSON.stringify(schema);
    const validate = this.validators.get(key) ?? this.ajv.compile(schema);
    this.validators.set(key, validate);
    return validate;
  }
}

function mayUse({ tools }: Role, tool: Tool): boolean {
  return tool.forEveryone === true || tools.includes(permissionOf(tool)) || tools.includes("*");
}

export function faultInWords(
  { instancePath, message, params }: ErrorObject,
  noun: "argument" | "input" = "argument",
): string {
  if (params.additionalProperty) return `unknown ${noun} "${params.additionalProperty}"`;
  const allowed = params.allowedValues ? ` (${params.allowedValues.join(", ")})` : "";
  return `${instancePath.slice(1).replaceAll("/", ".") || (noun === "input" ? "inputs" : "args")} ${message}${allowed}`;
}
