import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { modelSections } from "../dist/config/sections/model.js";
import { Models } from "../dist/inference/models.js";
import { systemClock } from "../dist/protocol/clock.js";
import { TestGateway } from "./support/gateway.js";
import { OLGA, startInProcess } from "./support/in-process.js";
import { LOCAL_MODEL, MODEL, NEEDS_MODEL, temporaryFolder } from "./support/model.js";
import { describeWith } from "./support/needs.js";

const REQUEST = {
  agent: "ada",
  session: "ops",
  system: "Be brief.",
  prompt: "Hello",
  maxTokens: 12,
};
const ENDLESS = {
  ...REQUEST,
  schema: { type: "array", items: { const: 1 }, minItems: 400 },
  maxTokens: 900,
};
/** A model that is new to a store first evaluates the whole preamble. */
const SLOW = { timeout: 300_000 };
const WORDS = "drive forward 0.5 metres";
const AHEAD = { kind: "plan", steps: [{ tool: "drive", args: { distance: 0.5 } }] };

function modelPid() {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8")
    .trim()
    .split(" ");
  return Number(
    children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("model-main")),
  );
}

test("a file that is no model is a refusal that names it", async () => {
  const ggufFile = join(temporaryFolder(), "broken.gguf");
  writeFileSync(ggufFile, "<html>not found</html>");
  const { ada } = await startInProcess({ ada: {} }, { model: { backend: "local", ggufFile } });
  const final = await ada.final(await ada.goal({ text: WORDS }));
  expect(final).toMatchObject({
    code: "model_unavailable",
    reason: expect.stringContaining("broken.gguf"),
  });
});

describeWith(NEEDS_MODEL, "the engine", () => {
  let engine;
  let onStep = () => {};
  const complete = (job, signal = new AbortController().signal) =>
    engine.complete({ ...REQUEST, ...job }, signal);
  beforeAll(async () => {
    const { Engine } = await import("../dist/inference/local/engine.js");
    const options = { ...LOCAL_MODEL, file: MODEL, device: "cpu", parallel: 2 };
    engine = await Engine.load(
      { ...options, cacheFolder: join(LOCAL_MODEL.storeDir, "preambles") },
      () => onStep(),
    );
  });
  afterAll(() => engine?.model.llama.dispose());

  test("nothing of a request stays in a context", async () => {
    await Promise.all(
      ["a", "b"].map((session) =>
        complete({ session, prompt: `The password is ${session}zebra.` }),
      ),
    );
    const held = engine.sequences.free.map(({ contextTokens }) =>
      engine.model.detokenize(contextTokens),
    );
    expect(held).toEqual(Array(2).fill(expect.stringMatching(/Be brief.\s*user\s*$/)));
  });

  test("it keeps to a grammar, and tells which tokens that forced on the model", async () => {
    const prompt = "What is the capital of France? Answer with one word.";
    const likeliestOf = async (words) => {
      const { text, tokens } = await complete({ prompt, grammar: `root ::= "${words}"` });
      return { text, probability: tokens[0].probability };
    };
    const [meant, forced] = [await likeliestOf("Paris"), await likeliestOf("Quokka")];
    expect(meant.text).toBe("Paris");
    expect(meant.probability).toBeGreaterThan(0.1);
    expect(forced).toMatchObject({ text: "", probability: expect.closeTo(0, 1) });
  });

  test("it names the runner-up of a token, and can go on from there", async () => {
    const job = {
      prompt: "Name a colour.",
      grammar: 'root ::= [A-Za-z]+ " " [a-z]+',
      maxTokens: 3,
    };
    const { tokens } = await complete(job);
    const fork = tokens.findIndex(({ runnerUp }) => runnerUp);
    expect(tokens[fork].runnerUp.probability).toBeLessThanOrEqual(tokens[fork].probability);
    const answerStart = [...tokens.slice(0, fork), tokens[fork].runnerUp]
      .map(({ text }) => text)
      .join("");
    const other = await complete({ ...job, answerStart });
    expect(other.tokens[0]).toEqual({ text: answerStart, probability: 1 });
    expect(other.text.startsWith(answerStart)).toBe(true);
  });

  test("it stops as soon as the answer is enough", async () => {
    const grammar = 'root ::= "one two three four five six"';
    const examples = [{ prompt: "Count to six.", answer: "one two three four five six" }];
    const job = { grammar, examples, prompt: "Count to six.", maxTokens: 20 };
    expect((await complete({ ...job, enough: "two t\\w+" })).text).toBe("one two three");
  });

  test("it keeps to a schema with anyOf and no type", async () => {
    const schema = { properties: { pick: { anyOf: [{ const: "x" }, { const: "y" }] } } };
    const { text } = await complete({ schema, maxTokens: 40 });
    expect(JSON.parse(text).pick).toMatch(/^[xy]$/);
  });

  test("a cancel ends the decoding at its next step", async () => {
    const cancel = new AbortController();
    let steps = 0;
    onStep = () => ++steps === 3 && cancel.abort();
    await expect(complete(ENDLESS, cancel.signal)).rejects.toThrow("aborted");
    expect(steps).toBe(3);
  });

  test("a prompt that does not fit is refused, not cut", async () => {
    await expect(complete({ prompt: "word ".repeat(6000) })).rejects.toMatchObject({
      code: "out_of_range",
    });
  });
});

describeWith(NEEDS_MODEL, "the model process", () => {
  test("requests that decode together do not get each other's tokens", async () => {
    const models = new Models({
      config: { model: modelSections.model.parse({ ...LOCAL_MODEL, parallel: 4 }) },
      folder: { root: temporaryFolder() },
      clock: systemClock,
      log: pino({ enabled: false }),
    });
    onTestFinished(() => models.stop());
    const words = ["one", "cat", "red", "sun"];
    const answers = await Promise.all(
      words.map((word) => {
        const examples = [
          { prompt: `Say ${word} again and again.`, answer: `${word} `.repeat(30) },
        ];
        const [{ prompt }] = examples;
        return models.complete({
          ...REQUEST,
          examples,
          prompt,
          grammar: "root ::= [a-z ]+",
          maxTokens: 20,
        });
      }),
    );
    expect(answers.map(({ text }) => [...new Set(text.split(" "))])).toEqual(
      words.map((word) => [word]),
    );
  });

  test("a crash or a hang fails the request alone, and it starts again", SLOW, async () => {
    const { ada, models, gateway } = await startInProcess({ ada: {} }, { model: LOCAL_MODEL });
    await models.complete(REQUEST);
    const crashed = models.complete(ENDLESS);
    process.kill(modelPid(), "SIGKILL");
    await expect(crashed).rejects.toMatchObject({ code: "model_unavailable" });
    await expect.poll(() => models.status.state, { timeout: 100_000 }).toBe("ready");

    process.kill(modelPid(), "SIGSTOP");
    const hung = models.complete(REQUEST).catch((error) => error);
    const id = await ada.goal({ steps: [{ tool: "turn", args: { angle: 0.2 } }] });
    await gateway.approvals.approve(await ada.approvalOf(id), OLGA);
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect(await ada.call("stop")).toMatchObject({ outcome: "succeeded" });
    // Shortened only now, since loading may be slow.
    const { options } = models.local;
    const { silenceMs } = options;
    options.silenceMs = 50;
    models.local.watch();
    expect(await hung).toMatchObject({ code: "timeout" });
    options.silenceMs = silenceMs;
    await expect.poll(() => models.status.state, { timeout: 100_000 }).toBe("ready");
    expect((await models.complete(REQUEST)).outputTokens).toBeGreaterThan(0);
  });
});

describeWith(NEEDS_MODEL, "the commands", () => {
  async function create(model) {
    const gateway = await TestGateway.create({ settings: { model } });
    onTestFinished(() => gateway.dispose());
    return gateway;
  }

  test("a running gateway picks up an imported model, and plans without moving", SLOW, async () => {
    const gateway = await (
      await create({ backend: "local", threads: 1, contextTokens: 2048 })
    ).start();
    expect((await gateway.cli(["plan", WORDS], "")).stderr).toContain("no model is installed");
    const { file } = await gateway.json(["model", "import", MODEL], "");
    expect(await gateway.json(["model", "list"])).toContainEqual(
      expect.objectContaining({ file, selected: true }),
    );
    expect(await gateway.json(["plan", WORDS], "")).toMatchObject(AHEAD);
    expect(await gateway.json(["approvals"])).toEqual([]);
  });

  test("plan, eval and check need no gateway", SLOW, async () => {
    const gateway = await create({ ...LOCAL_MODEL, device: "cpu" });
    expect(await gateway.json(["plan", WORDS])).toEqual({
      ...AHEAD,
      mission: expect.stringMatching(/^drive\(\{ distance: 0\.5( \* meters)? \}\)$/),
      doubt: expect.stringContaining("too small"),
    });
    const cases = [
      { text: WORDS, steps: AHEAD.steps },
      { text: WORDS, steps: [{ tool: "drive", args: { distance: 1 } }] },
    ];
    const set = join(gateway.dir, "own.jsonl");
    writeFileSync(set, `\uFEFF${cases.map((one) => JSON.stringify(one)).join("\r\n")}`);
    expect(await gateway.json(["eval", set])).toMatchObject({ right: 1, total: 2, wrongPlans: 1 });
    expect(await gateway.json(["model", "check"])).toMatchObject({ ok: true });
  });
});
