import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import fc from "fast-check";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sampleRobot } from "../dist/agents/planner/evaluation.js";
import { Planner } from "../dist/agents/planner/planner.js";
import { COMMON_PREAMBLE } from "../dist/agents/planner/preamble.js";
import { modelSections } from "../dist/config/sections/model.js";
import { Models } from "../dist/inference/models.js";
import { serverFindings } from "../dist/inference/remote/server-findings.js";
import { systemClock } from "../dist/protocol/clock.js";
import {
  LLAMA_SERVER,
  NEEDS_MODEL,
  scriptedServer,
  serve,
  startLlamaServer,
  temporaryFolder,
} from "./support/model.js";
import { SERVER_NAMES, standIn } from "./support/model-servers.js";
import { describeWith } from "./support/needs.js";

const REQUEST = {
  agent: "ada",
  session: "ops",
  system: "Be brief.",
  prompt: "Hello",
  maxTokens: 40,
};

function modelsWith(settings) {
  const model = modelSections.model.parse({ backend: "openai", ...settings });
  const folder = { root: temporaryFolder() };
  return new Models({
    config: { model },
    folder,
    clock: systemClock,
    log: pino({ enabled: false }),
  });
}

test.each([
  [[503, 429, "hi"], 3, { text: "hi" }],
  [[500, 500, 500, "hi"], 3, { code: "model_unavailable" }],
  [[401, "hi"], 1, { code: "model_unavailable" }],
  [[200, "hi"], 1, { code: "model_unavailable" }],
])("the answers %j take %i calls", async (answers, calls, outcome) => {
  const left = [...answers];
  const { openai, requests } = await scriptedServer(() => left.shift());
  expect(
    await modelsWith({ openai })
      .complete(REQUEST)
      .catch((error) => error),
  ).toMatchObject(outcome);
  expect(requests).toHaveLength(calls);
});

test("whatever a server sends is a completion or a coded refusal", async () => {
  let body;
  const url = await serve((request, response) =>
    request.resume().on("end", () => response.end(body)),
  );
  const models = modelsWith({ openai: { url } });
  const request = { ...REQUEST, grammar: 'root ::= "a"' };
  const logprobs = fc.oneof(fc.jsonValue(), fc.record({ content: fc.array(fc.jsonValue()) }));
  const replies = fc
    .tuple(
      fc.oneof(fc.string(), fc.jsonValue()),
      logprobs,
      fc.oneof(fc.constant(null), fc.jsonValue()),
    )
    .map(([content, logprobs, usage]) =>
      JSON.stringify({ choices: [{ message: { content }, logprobs }], usage }),
    );
  const property = fc.asyncProperty(fc.oneof(fc.string(), fc.json(), replies), async (sent) => {
    body = sent;
    const outcome = await models.complete(request).catch((error) => error);
    expect(outcome).toMatchObject(
      outcome instanceof Error
        ? { code: "model_unavailable" }
        : { text: expect.any(String), outputTokens: expect.any(Number) },
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a server that rejects probabilities is asked without them from then on", async () => {
  const { openai, requests } = await scriptedServer((_, { logprobs }) => (logprobs ? 400 : "a"));
  const models = modelsWith({ openai });
  for (const _ of [1, 2]) {
    const completion = await models.complete({ ...REQUEST, grammar: 'root ::= "a"' });
    expect(completion).toMatchObject({ text: "a", tokens: undefined });
  }
  expect(requests.map(({ logprobs }) => logprobs)).toEqual([true, undefined, undefined]);
});

const [OPENAI, DASHSCOPE, OLLAMA, ALWAYS_THINKS] = SERVER_NAMES;
const SETUPS = [
  ...SERVER_NAMES.map((name) => [name, "standard"]),
  [OLLAMA, "ollama"],
  [ALWAYS_THINKS, "ollama"],
];
const COLOUR = {
  type: "object",
  properties: { colour: { enum: ["teal"] } },
  required: ["colour"],
  additionalProperties: false,
};

test.each(SETUPS)("the planner works with %s, in the %s dialect", async (name, dialect) => {
  const { url, requests } = await standIn(name, () => 'go_to("dock")');
  const models = modelsWith({ openai: { url, dialect } });
  const plan = await new Planner(models).plan("go to the dock", sampleRobot(), { session: "ops" });
  expect(plan.steps).toEqual([{ tool: "go_to", args: { place: "dock" } }]);
  expect(plan.doubt).toBeUndefined();
  const before = requests.length;
  await models.complete({ ...REQUEST, grammar: 'root ::= "a"' });
  expect(requests).toHaveLength(before + 1);
});

test.each(SETUPS)("%s, in the %s dialect, takes any schema and sampling", async (name, dialect) => {
  const { url } = await standIn(name, () => '{"colour":"teal"}');
  const models = modelsWith({ openai: { url, dialect } });
  for (const schema of [{ ...COLOUR, required: [] }, COLOUR]) {
    const sampling = { temperature: 0.3, topP: 0.9, seed: 1 };
    const { text } = await models.complete({ ...REQUEST, schema, sampling });
    expect(JSON.parse(text)).toEqual({ colour: "teal" });
  }
});

test("a request that fails changes no later one, and its error quotes no prompt", async () => {
  const bodies = [];
  const url = await serve(async (request, response) => {
    const body = await json(request);
    bodies.push(body);
    const { content } = body.messages.at(-1);
    if (content === "Hello") return response.end('{"choices":[{"message":{"content":"hi"}}]}');
    response.writeHead(400).end(JSON.stringify({ error: { message: `bad input: ${content}` } }));
  });
  const models = modelsWith({ openai: { url } });
  const failure = await models
    .complete({ ...REQUEST, prompt: "the boiler's temperature" })
    .catch((error) => error);
  expect(failure.code).toBe("model_unavailable");
  expect(inspect(failure)).not.toContain("boiler");
  await models.complete(REQUEST);
  expect(bodies.at(-1).temperature).toBe(0);
});

test("Ollama's own API refuses a prompt that does not fit, and the error says so", async () => {
  const { url } = await standIn(OLLAMA, () => "hi");
  const long = { ...REQUEST, prompt: " and".repeat(6000) };
  const openai = { url, dialect: "ollama" };
  await expect(modelsWith({ openai }).complete(long)).rejects.toThrow("exceeds its context");
  expect((await modelsWith({ openai, contextTokens: 8192 }).complete(long)).text).toBe("hi");
});

test.each([
  [OPENAI, "standard", 4096, [], {}],
  [OLLAMA, "standard", 4096, ["clerk"], {}],
  [OLLAMA, "ollama", 2048, ["clerk"], {}],
  [OLLAMA, "standard", 2048, [], { context: "fails" }],
  [OLLAMA, "llama.cpp", 4096, [], { grammar: "warns" }],
  [DASHSCOPE, "standard", 4096, [], { schema: "warns" }],
  [DASHSCOPE, "standard", 4096, ["clerk"], { schema: "fails" }],
])("the check of %s, %s, %i tokens, for %j finds %j", async (name, dialect, context, ...rest) => {
  const [agents, faults] = rest;
  const { url } = await standIn(name, () => '{"colour": "red"}', { context });
  const models = modelsWith({ openai: { url, dialect } });
  models.warm = COMMON_PREAMBLE;
  const findings = await serverFindings(models, agents);
  expect(findings.map(({ name }) => name)).toEqual(expect.arrayContaining(["context", "schema"]));
  const found = findings.filter(({ fix }) => fix);
  expect(Object.fromEntries(found.map(({ name, ok }) => [name, ok ? "warns" : "fails"]))).toEqual(
    faults,
  );
  for (const { detail } of found) expect(detail).toContain(new URL(url).origin);
});

test("a silent server times out", async () => {
  const { openai } = await scriptedServer(() => undefined);
  const models = modelsWith({ openai, timeout: 0.1 });
  await expect(models.complete(REQUEST)).rejects.toMatchObject({ code: "timeout" });
  expect(models.status.state).toBe("unavailable");
});

test("each agent has its own backend and key", async () => {
  const [shared, own] = [await scriptedServer(() => "shared"), await scriptedServer(() => "own")];
  const apiKeyFile = join(temporaryFolder(), "key");
  writeFileSync(apiKeyFile, "\uFEFFsecret\r\n");
  const agents = { bob: { openai: { ...own.openai, apiKeyFile } }, cy: { backend: "none" } };
  const models = modelsWith({ openai: shared.openai, agents });
  expect((await models.complete(REQUEST)).text).toBe("shared");
  expect((await models.complete({ ...REQUEST, agent: "bob" })).text).toBe("own");
  await expect(models.complete({ ...REQUEST, agent: "cy" })).rejects.toMatchObject({
    code: "model_unavailable",
  });
  expect([shared, own].map(({ requests }) => requests[0].headers.authorization)).toEqual([
    undefined,
    "Bearer secret",
  ]);
});

describeWith({ ...NEEDS_MODEL, "llama-server": LLAMA_SERVER }, "a real llama-server", () => {
  let server;
  beforeAll(async () => {
    server = await startLlamaServer();
  });
  afterAll(() => server?.stop());

  // The first plan waits until the server has evaluated the whole preamble, on one thread.
  const seconds = 300;
  test.each(["llama.cpp", "standard"])(
    "plans in the %s dialect",
    { timeout: seconds * 1000 },
    async (dialect) => {
      const planner = new Planner(
        modelsWith({ openai: { url: server.url, dialect }, timeout: seconds }),
      );
      const { steps } = await planner.plan("go to the dock and then turn left", sampleRobot(), {
        session: "ops",
      });
      expect(steps).toEqual([
        { tool: "go_to", args: { place: "dock" } },
        { tool: "turn", args: { angle: Math.PI / 2 } },
      ]);
    },
  );

  test("holds to a schema, and counts tokens", async () => {
    const schema = {
      type: "object",
      properties: { ok: { type: "boolean" } },
      required: ["ok"],
      additionalProperties: false,
    };
    const completion = await modelsWith({ openai: { url: server.url } }).complete({
      ...REQUEST,
      schema,
    });
    expect(JSON.parse(completion.text)).toEqual({ ok: expect.any(Boolean) });
    expect(Math.min(completion.promptTokens, completion.outputTokens)).toBeGreaterThan(2);
  });
});
