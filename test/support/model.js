import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { freePort } from "./free-port.js";

const found = (path) => (path && existsSync(path) ? path : undefined);
export const MODEL = found(process.env.INTERLOCK_TEST_MODEL);
export const LLAMA_SERVER = found(process.env.INTERLOCK_TEST_LLAMA_SERVER);
/** A folder with a vision model's model.gguf and mmproj.gguf. */
export const VISION_MODEL = found(process.env.INTERLOCK_TEST_VISION_MODEL);

/** For `describeWith`. */
export const NEEDS_MODEL = { "a GGUF model in INTERLOCK_TEST_MODEL": MODEL };

/** The tests share one store, so that the planner's preamble is evaluated once for all of them. */
export const LOCAL_MODEL = {
  backend: "local",
  ggufFile: MODEL,
  storeDir: join(process.env.INTERLOCK_TEST_CACHE ?? tmpdir(), "interlock-test-models"),
  threads: 1,
  contextTokens: 4096,
};

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** An HTTP server on loopback for one test. Resolves with its address. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A chat server that answers with `script(prompt)`: a text, `{content, probability}`, an HTTP
 * status, or undefined for no answer at all. A text alone is certain.
 * Resolves with its settings and the requests that it has had.
 */
export async function scriptedServer(script) {
  const requests = [];
  const address = await serve(async (request, response) => {
    const body = await json(request);
    requests.push({ ...body, headers: request.headers, closed: once(response, "close") });
    const answer = script(body.messages.at(-1).content, body);
    if (typeof answer === "number") return response.writeHead(answer).end();
    if (!answer) return;
    const { content = answer, probability = 1 } = answer;
    const scores = [{ token: content, logprob: Math.log(probability) }];
    const logprobs = body.logprobs ? { content: scores } : null;
    const usage = { prompt_tokens: 90, completion_tokens: 10 };
    response.end(JSON.stringify({ choices: [{ message: { content }, logprobs }], usage }));
  });
  return { openai: { url: `${address}/v1`, dialect: "llama.cpp" }, requests };
}

/** A real llama-server, by default with the test model. Call `stop` when done. */
export async function startLlamaServer(files = ["--model", MODEL]) {
  const port = await freePort();
  const flags = `--host 127.0.0.1 --port ${port} --threads 1 --ctx-size 4096 --parallel 1 --jinja --no-webui --no-slots --cache-ram 0`;
  const server = spawn(LLAMA_SERVER, [...files, ...flags.split(" ")], { stdio: "ignore" });
  const address = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${address}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`llama-server ended with ${server.exitCode}`);
    await sleep(100);
  }
  return { url: `${address}/v1`, stop: () => server.kill("SIGKILL") };
}
