import type { ServerSettings } from "../../config/sections/model.js";
import { type Finding, failed, passed, warned } from "../../protocol/finding.js";
import { problemOf } from "../../protocol/problem.js";
import type { Completion, CompletionRequest } from "../inference.js";
import type { Models } from "../models.js";
import { nameOf } from "./model-server.js";

/** What the planner's prompt and its program need together, at a site with few tools of its own. */
const LEAST_CONTEXT_TOKENS = 4096;
const PLANNER = "planning";
/** The part of the context that is left for the planner's program. */
const OUTPUT_TOKENS = 320;

type Ask = (request: Partial<CompletionRequest>) => Promise<Completion>;

/**
 * What a server does wrong without saying so. `modelAgents` are those of the config, whose answers
 * depend on a schema.
 */
export async function serverFindings(models: Models, modelAgents: string[]): Promise<Finding[]> {
  const users = new Map<ServerSettings, string[]>();
  const vision = models.settings.agents.perception ? ["perception"] : [];
  for (const agent of [PLANNER, ...vision, ...modelAgents]) {
    if (models.backendName(agent) !== "openai") continue;
    const server = models.serverOf(agent);
    users.set(server, [...(users.get(server) ?? []), agent]);
  }
  const findings: Finding[] = [];
  for (const [server, agents] of users) {
    const who = { agent: agents[0] as string, session: "check" };
    const ask: Ask = (request) =>
      models.complete({ ...who, system: "", prompt: "", maxTokens: 32, ...request });
    const name = nameOf(server);
    try {
      if (agents.includes(PLANNER)) {
        findings.push(await contextFinding(name, (more) => ask({ ...models.warm, ...more })));
        if (server.dialect === "llama.cpp") findings.push(await grammarFinding(name, ask));
      }
      const isNeeded = agents.some((agent) => modelAgents.includes(agent));
      findings.push(await schemaFinding(name, ask, isNeeded));
    } catch (error) {
      const fix = `start it with a context of ${LEAST_CONTEXT_TOKENS} tokens, or correct its settings`;
      findings.push(failed("server", problemOf(error).reason, fix));
    }
  }
  return findings;
}

/** A server that cuts a prompt to fit counts fewer tokens than were added to it. */
async function contextFinding(server: string, ask: Ask): Promise<Finding> {
  const countWith = async (words: number) =>
    (await ask({ prompt: `wait${" and".repeat(words)}`, maxTokens: 1 })).promptTokens;
  // The first request may be sent again with adjustments, and then counts more than once.
  await countWith(0);
  const short = await countWith(0);
  const added = Math.max(LEAST_CONTEXT_TOKENS - OUTPUT_TOKENS - short, 100);
  const long = await countWith(added);
  if (long >= short + added) return passed("context", `${server} read all of ${long} tokens`);
  return failed(
    "context",
    `${server} silently cuts long prompts: it read ${long} of at least ${short + added} tokens`,
    `give it a context of ${LEAST_CONTEXT_TOKENS} tokens; for Ollama, set dialect: ollama`,
  );
}

/** The prompt asks for what the grammar forbids, so that an obedient model cannot pass for it. */
async function grammarFinding(server: string, ask: Ask): Promise<Finding> {
  const { text } = await ask({ prompt: "Reply with the word red.", grammar: 'root ::= "teal"' });
  if (text === "teal") return passed("grammar", `${server} holds to a grammar`);
  return warned(
    "grammar",
    `${server} ignores the grammar, so only the checks hold the planner's model`,
    "dialect: llama.cpp is for llama-server; set standard or ollama",
  );
}

async function schemaFinding(server: string, ask: Ask, isNeeded: boolean): Promise<Finding> {
  const properties = { colour: { type: "string", enum: ["teal"] } };
  const { text } = await ask({
    prompt: 'Reply with this JSON: {"colour": "red"}',
    schema: { type: "object", properties, required: ["colour"], additionalProperties: false },
  });
  const holds = text.replace(/\s/g, "") === '{"colour":"teal"}';
  if (holds) return passed("schema", `${server} holds to a schema`);
  return (isNeeded ? failed : warned)(
    "schema",
    `${server} ignores the schema, so a model agent or a look may fail with an answer of the wrong form`,
    "give those a server that enforces response_format, in model.agents; the planner needs none",
  );
}
