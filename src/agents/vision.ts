import * as z from "zod";
import { Photographer, snapshotTool } from "../gateway/cameras/photographer.js";
import type { Gateway } from "../gateway/gateway.js";
import { requestersOf, rolesOf } from "../gateway/rights.js";
import { objectSchema, type Tool } from "../gateway/tool.js";
import type { Models } from "../inference/models.js";
import { dataUrlOf } from "../protocol/attachment.js";
import { type Cameras, PICTURE_TYPE } from "../protocol/camera.js";
import { Refusal } from "../protocol/problem.js";

/** The agent whose backend answers, so that `model.agents.perception` can name a vision model. */
const AGENT = "perception";
const MOST_TOKENS = 200;

type VisionModels = Pick<Models, "complete" | "backendName">;

interface LookArgs {
  question: string;
  camera?: string;
  expect?: "text" | "yes_no" | "number";
  choices?: string[];
}

/** Adds `snapshot` and `look`. An integrator's own tool of the same name is kept instead. */
export function addCameraTools(gateway: Gateway, cameras: Cameras, models: VisionModels): void {
  const photographer = new Photographer(gateway, cameras);
  if (photographer.names.length === 0) return;
  const tools = [snapshotTool(photographer)] as Tool[];
  // The local backend reads no pictures.
  if (models.backendName(AGENT) === "openai") {
    tools.push(lookTool(gateway, photographer, models) as Tool<never>);
  }
  for (const tool of tools) {
    if (!Object.hasOwn(gateway.config.tools, tool.name)) gateway.toolbox.add(tool);
  }
}

function lookTool(
  { records, toolbox, config }: Gateway,
  photographer: Photographer,
  models: VisionModels,
): Tool<LookArgs> {
  const text = (maxLength: number) => ({ type: "string", minLength: 1, maxLength });
  const properties = {
    question: text(1000),
    camera: photographer.cameraSchema,
    expect: { type: "string", enum: ["text", "yes_no", "number"], default: "text" },
    choices: { type: "array", items: text(100), maxItems: 32, description: "answers to pick from" },
  };
  return {
    name: "look",
    description:
      "Ask a vision model about a fresh picture. It returns {answer}: a text, " +
      "true or false for yes_no, a number, or one of the choices. The model may be wrong.",
    risk: "none",
    repeatable: true,
    waits: true,
    schema: () => objectSchema(properties, ["question"]),
    prepare(args, { request }) {
      const form = formOf(args);
      return {
        summary: `Look, and answer ${JSON.stringify(args.question)}`,
        async run(signal) {
          const taken = await photographer.take(args.camera, signal);
          const { text } = await models.complete({
            ...{ agent: AGENT, session: request.session, signal },
            // Small vision models are trained without one, and answer worse with it.
            system: "",
            requester: requestersOf(rolesOf(request, records)).at(-1)?.id,
            image: dataUrlOf(PICTURE_TYPE, taken.jpeg),
            prompt: form ? `${args.question}\n${form.instruction}` : args.question,
            schema: form && schemaOf(form),
            maxTokens: MOST_TOKENS,
          });
          const answer = form ? read(form, text) : text;
          // The right to ask about a picture is not the right to have it.
          const mayKeep =
            !Object.hasOwn(config.tools, "snapshot") &&
            toolbox.allows("snapshot", rolesOf(request, records));
          return { answer, ...(mayKeep && { picture: await photographer.keep(taken, request) }) };
        },
      };
    },
  };
}

/** What an answer is held to. */
interface Form {
  instruction: string;
  answer: z.ZodType;
}

/** Undefined for free text. An empty list is no list, since some clients send every argument. */
function formOf({ expect = "text", choices = [] }: LookArgs): Form | undefined {
  if (choices.length > 0) {
    if (expect !== "text") {
      throw new Refusal("invalid_args", `look: give choices or expect "${expect}", not both`);
    }
    return { instruction: `Answer with one of: ${choices.join(", ")}.`, answer: z.enum(choices) };
  }
  if (expect === "number") return { instruction: "Answer with a number.", answer: z.number() };
  if (expect === "text") return undefined;
  const answer = z.enum(["yes", "no"]).transform((word) => word === "yes");
  return { instruction: "Answer yes or no.", answer };
}

function schemaOf({ answer }: Form): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(z.strictObject({ answer }), { io: "input" });
  return schema;
}

/** Not every server enforces a schema, and a mission must not branch on what it did not ask for. */
function read({ answer }: Form, text: string): unknown {
  try {
    return z.object({ answer }).parse(JSON.parse(text)).answer;
  } catch {
    throw new Refusal("model_unavailable", "the vision model did not answer in the form asked for");
  }
}
