import { useSignal } from "@preact/signals";
import type { Views } from "../../../src/http/page/views.js";
import { sendGoal } from "../../goals.js";
import { pushed } from "../../state.js";
import { Action, Button, Form, Submit } from "../../ui/actions.js";
import { Row } from "../../ui/rows.js";
import { toast } from "../../ui/toast.js";
import { listIn } from "../../words.js";

type Named = Views["missions"]["named"][number];

/** The parts of an input's JSON Schema that choose its field. The gateway checks the rest. */
interface InputSchema {
  type?: string;
  enum?: unknown[];
  items?: { type?: string };
  default?: unknown;
  description?: string;
}

const choicesOf = (schema: InputSchema) =>
  schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
const isNumber = ({ type }: InputSchema) => type === "number" || type === "integer";
const isWordList = ({ type, items }: InputSchema) => type === "array" && items?.type === "string";

function textOf(schema: InputSchema, value: unknown): string {
  if (value === undefined) return "";
  if (isWordList(schema) && Array.isArray(value)) return value.join(", ");
  return schema.type === "string" ? String(value) : JSON.stringify(value);
}

function parseInput(name: string, schema: InputSchema, text: string): unknown {
  if (choicesOf(schema)) return choicesOf(schema)?.[Number(text)];
  if (isNumber(schema)) return Number(text);
  if (isWordList(schema)) return listIn(text);
  if (schema.type === "string") return text;
  try {
    // A phone's keyboard types curly quotes.
    return JSON.parse(text.replace(/[“”]/g, '"'));
  } catch {
    throw new Error(`${name}: expected JSON, such as ["lab", 2].`);
  }
}

function Field({ name, schema }: { name: string; schema: InputSchema }) {
  const choices = choicesOf(schema);
  const isPlain = choices || isNumber(schema) || schema.type === "string";
  const hint = isWordList(schema) ? ", with commas between" : isPlain ? "" : ", as JSON";
  const required = schema.default === undefined;
  const typed = { name, required, placeholder: textOf(schema, schema.default) };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch is one
    <label>
      {name + hint}
      {schema.description && `: ${schema.description}`}
      {choices ? (
        <select name={name} required={required}>
          <option value="">{required ? "Choose" : `${schema.default} (default)`}</option>
          {choices.map((choice, index) => (
            <option value={index}>{String(choice)}</option>
          ))}
        </select>
      ) : isNumber(schema) ? (
        <input type="number" step="any" {...typed} />
      ) : (
        <input autocomplete="off" {...typed} />
      )}
    </label>
  );
}

function NamedMission({ mission: { name, description, inputs } }: { mission: Named }) {
  const schemas = Object.entries((inputs.properties ?? {}) as Record<string, InputSchema>);
  const isAsking = useSignal(false);
  async function start(fields: Record<string, string>): Promise<void> {
    try {
      // An empty field leaves the input to its default.
      const given = schemas.flatMap(([input, schema]) =>
        fields[input] ? [[input, parseInput(input, schema, fields[input])]] : [],
      );
      const goal = { mission: { name }, inputs: Object.fromEntries(given), queue: true };
      if (await sendGoal(goal)) isAsking.value = false;
    } catch (error) {
      toast((error as Error).message);
    }
  }
  const form = isAsking.value && (
    <Form class="inputs" onSubmit={start}>
      {schemas.map(([input, schema]) => (
        <Field key={input} name={input} schema={schema} />
      ))}
      <div class="chips">
        <Submit class="primary" label={`Start ${name}`}>
          Start
        </Submit>
        <Button onPress={() => (isAsking.value = false)}>Close</Button>
      </div>
    </Form>
  );
  return (
    <Row title={name} detail={description} more={form}>
      {schemas.length === 0 && (
        <Action class="quiet" label={`Start ${name}`} onPress={() => start({})}>
          Start
        </Action>
      )}
      {schemas.length > 0 && !isAsking.value && (
        <Button class="quiet" label={`Start ${name}…`} onPress={() => (isAsking.value = true)}>
          Start…
        </Button>
      )}
    </Row>
  );
}

export const NamedMissions = () => (
  <>
    <h2>Named missions</h2>
    <ul id="named" class="rows">
      {pushed.missions.value?.named.map((mission) => (
        <NamedMission key={mission.name} mission={mission} />
      ))}
    </ul>
  </>
);
