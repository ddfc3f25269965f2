// The planner's peer: node-llama-cpp's own function calling, with the same tools and limits.
import { getLlama, LlamaChat } from "node-llama-cpp";
import { toolboxOf } from "../../dist/agents/planner/check.js";

const MAX_CALLS = 10;
const MAX_TOKENS_A_TURN = 64;
/** After a call, this much prose shows that no more calls follow. Its closing words are not timed. */
const CLOSING_CHARACTERS = 12;

const number = (description) => ({ type: "number", description });
// The library always writes every property, so null stands for one that is left out.
const optional = (schema) => ({ oneOf: [{ type: "null" }, schema] });

function functionsOf({ tools, places }) {
  const parameter = (name, { description, minimum, maximum }) =>
    name === "place"
      ? { enum: Object.keys(places) }
      : number(`${description}, from ${minimum} to ${maximum}`);
  const entries = tools
    .filter(({ name }) => name !== "observe")
    .map(({ name, description, schema }) => {
      const properties = Object.entries(schema.properties).map(([key, value]) => [
        key,
        schema.required?.includes(key) ? parameter(key, value) : optional(parameter(key, value)),
      ]);
      const params = { type: "object", properties: Object.fromEntries(properties) };
      return [name, { description, ...(properties.length > 0 && { params }) }];
    });
  return Object.fromEntries(entries);
}

function systemPrompt({ places, observation }) {
  const names = Object.entries(places).map(([name, { aliases }]) => [name, ...aliases].join(" = "));
  return `You control a mobile robot. Carry out the user's instruction by calling functions, one call for each step, in order. Convert lengths to metres and angles to radians. A turn with no angle is 90 degrees. If a place is unknown, a detail is missing, or the request is impossible or past a limit, call nothing and say so in one sentence. Answer a question about the robot in one sentence.
Places: ${names.join("; ")}
State: ${JSON.stringify(observation)}`;
}

const calledAs = (name, params) => ({ type: "functionCall", name, params, result: "done" });

const drive = (distance) => calledAs("drive", { distance, speed: null });
const turn = (angle) => calledAs("turn", { angle, speed: null });
const goTo = (place) => calledAs("go_to", { place, x: null, y: null, yaw: null });

/** The planner has worked examples too. Without any, a small model hardly ever calls a function. */
const EXAMPLES = [
  ["move up 40 cm, then rotate right", [drive(0.4), turn(-1.5708), "Done."]],
  ["go to the garden", ["I do not know that place."]],
  ["get to the lab", [goTo("lab"), "Done."]],
  ["后退两米", [drive(-2), "Done."]],
  ["swing left 20 degrees and go home", [turn(0.3491), goTo("home"), "Done."]],
].flatMap(([text, response]) => [
  { type: "user", text },
  { type: "model", response },
]);

/** `plan` resolves with `{ kind, steps }`. A reply without a call has the kind "prose". */
export async function startFunctionCalling({ file, threads, robot }) {
  const llama = await getLlama({ build: "never", skipDownload: true, maxThreads: threads });
  const model = await llama.loadModel({ modelPath: file });
  const context = await model.createContext({ contextSize: 2048, threads });
  const chat = new LlamaChat({ contextSequence: context.getSequence() });
  const functions = functionsOf(robot);
  const toolbox = toolboxOf(robot.tools);

  async function plan({ text, earlier }) {
    const history = [{ type: "system", text: systemPrompt(robot) }, ...EXAMPLES];
    if (earlier) {
      const calls = earlier.steps?.map(({ tool, args }) => calledAs(tool, args));
      history.push({ type: "user", text: earlier.text });
      history.push({ type: "model", response: calls ?? ["Please tell me more exactly."] });
    }
    const response = [];
    history.push({ type: "user", text }, { type: "model", response });
    const steps = [];
    while (steps.length < MAX_CALLS) {
      const closing = new AbortController();
      let prose = "";
      const { functionCalls = [] } = await chat.generateResponse(history, {
        functions,
        documentFunctionParams: true,
        maxTokens: MAX_TOKENS_A_TURN,
        repeatPenalty: false,
        budgets: { thoughtTokens: 0 },
        signal: closing.signal,
        stopOnAbortSignal: true,
        onTextChunk(chunk) {
          prose += chunk;
          if (steps.length > 0 && prose.trim().length > CLOSING_CHARACTERS) closing.abort();
        },
      });
      if (functionCalls.length === 0) break;
      for (const { functionName, params, raw } of functionCalls) {
        response.push({ ...calledAs(functionName, params), rawCall: raw });
        const given = Object.entries(params ?? {}).filter(([, value]) => value !== null);
        // A named place needs no coordinates, and the library had to write some.
        const args = params?.place ? { place: params.place } : Object.fromEntries(given);
        steps.push({ tool: functionName, args });
      }
    }
    try {
      toolbox.checkArguments(steps);
      return { kind: steps.length > 0 ? "plan" : "prose", steps };
    } catch {
      return { kind: "refusal", steps: [] };
    }
  }
  return { plan, stop: () => llama.dispose() };
}
