// The model process. Its argument is the EngineOptions, as JSON.
import { getPriority, setPriority } from "node:os";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { FromModel, Job, ToModel } from "./messages.js";

/** The guard and the hub get a core before the model does. Threads started later inherit it. */
const NICENESS = 10;
setPriority(Math.max(NICENESS, getPriority()));

const send = (message: FromModel) => process.connected && process.send?.(message);
const running = new Map<number, AbortController>();

const loading = import("./engine.js").then(({ Engine }) =>
  Engine.load(JSON.parse(process.argv[2] ?? ""), () => send({ type: "progress" })),
);
loading.then(
  ({ loaded }) => send({ type: "loaded", loaded }),
  (error) => send({ type: "unloadable", reason: problemOf(error).reason }),
);

async function complete(id: number, job: Job): Promise<void> {
  const cancel = new AbortController();
  running.set(id, cancel);
  try {
    send({ type: "completed", id, completion: await (await loading).complete(job, cancel.signal) });
  } catch (error) {
    const code = error instanceof Refusal ? error.code : "model_unavailable";
    send({ type: "failed", id, problem: { code, reason: problemOf(error).reason } });
  }
  running.delete(id);
}

process.on("message", (message: ToModel) => {
  if (message.type === "complete") void complete(message.id, message.job);
  else running.get(message.id)?.abort();
});
// An ordinary exit would wait for the batch that is being decoded.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
