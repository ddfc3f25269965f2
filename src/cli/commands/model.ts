import { basename, resolve } from "node:path";
import { catalog, recommend, sizeOf } from "../../inference/files/catalog.js";
import { bytesOf, ModelStore, verify } from "../../inference/files/model-store.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { type Context, contextOf, type Register } from "../command.js";
import { call } from "../control.js";
import { withProgressBar } from "../model-download.js";

const RELOAD_TIMEOUT_MS = 2000;
const findings = () => import("../../inference/findings.js");

async function storeOf(context: Context): Promise<ModelStore> {
  return new ModelStore((await context.config()).model, context.folder);
}

async function recommended(context: Context) {
  return recommend(await (await findings()).probeHardware((await context.config()).model));
}

async function list(context: Context): Promise<void> {
  const [store, best, { gigabytes }] = await Promise.all([
    storeOf(context),
    recommended(context),
    findings(),
  ]);
  const current = store.current();
  const files = new Set([...store.installed(), ...(current ? [current] : [])]);
  const known = catalog.map((model) => {
    const file = [...files].find((path) => basename(path) === model.files[0].name);
    files.delete(file ?? "");
    return { id: model.id, bytes: sizeOf(model), file };
  });
  const others = [...files].map((file) => ({
    id: basename(file, ".gguf"),
    bytes: bytesOf(file),
    file,
  }));
  const rows = [...known, ...others].map((row) => ({
    ...row,
    installed: row.file !== undefined && bytesOf(row.file) > 0,
    selected: row.file !== undefined && row.file === current,
    recommended: row.id === best.id,
  }));
  const lines = rows.map((row) => {
    const marks = (["installed", "selected", "recommended"] as const).filter((mark) => row[mark]);
    return `${row.id.padEnd(16)} ${gigabytes(row.bytes).padStart(8)}  ${marks.join(", ")}`.trimEnd();
  });
  context.print(rows, lines.join("\n"));
}

async function announce(context: Context, file: string): Promise<void> {
  const { ggufFile, backend } = (await context.config()).model;
  const signal = AbortSignal.timeout(RELOAD_TIMEOUT_MS);
  // A gateway that does not answer finds the model when it next starts.
  await call(context.folder, "/model/reload", { body: {}, signal }).catch(() => {});
  const hindrance =
    backend !== "local" ? `model.backend is ${backend}` : ggufFile && "model.ggufFile is set";
  const note = hindrance ? `, but the gateway does not load it while ${hindrance}` : "";
  context.print({ file }, `${file} is installed${note}.`);
}

async function pull(context: Context, id: string | undefined): Promise<void> {
  const model = id === undefined ? await recommended(context) : catalog.find((m) => m.id === id);
  if (!model) {
    const ids = catalog.map((known) => known.id).join(", ");
    throw new Refusal("not_found", `there is no model "${id}"; the models are ${ids}`);
  }
  const store = await storeOf(context);
  await announce(
    context,
    await withProgressBar(model, (onProgress) => store.pull(model, { onProgress })),
  );
}

/** Goes further than `doctor`: it hashes the files, has the model plan, and probes its servers. */
async function check(context: Context): Promise<void> {
  const { configuredRobot, withOwnModel } = await import("../own-model.js");
  const { Planner } = await import("../../agents/planner/planner.js");
  const { serverFindings } = await import("../../inference/remote/server-findings.js");
  const config = await context.config();
  const results = await (await findings()).modelFindings({ config, folder: context.folder });
  const attempt = async (name: string, work: () => Promise<string>) =>
    results.push(
      await work().then(
        (detail) => ({ name, ok: true, detail }),
        (error) => ({ name, ok: false, detail: problemOf(error).reason }),
      ),
    );
  await withOwnModel(context, async (models) => {
    const file = models.backendName("planning") === "local" && models.files.current();
    if (file)
      await attempt("hash", async () =>
        (await verify(file)) ? "as pinned" : "none is pinned for this file",
      );
    await attempt("planning", async () => {
      const text = "drive forward 0.5 metres";
      const answer = await new Planner(models).plan(text, await configuredRobot(context), {
        session: "check",
      });
      if (answer.steps.length === 1 && answer.steps[0]?.args.distance === 0.5)
        return `works with ${models.status.detail}`;
      throw new Error(
        `"${text}" got the ${answer.kind} "${answer.kind === "plan" ? answer.mission : answer.text}"`,
      );
    });
    results.push(...(await serverFindings(models, Object.keys(config.agents))));
  });
  const ok = results.every((result) => result.ok);
  const lines = results.map(
    (r) =>
      `${r.ok ? (r.fix ? "warn" : "ok  ") : "FAIL"} ${r.name}: ${r.detail}${r.fix ? `\n     ${r.fix}` : ""}`,
  );
  context.print({ ok, checks: results }, lines.join("\n"));
  if (!ok) process.exitCode = 1;
}

export const register: Register = (program) => {
  const model = program.command("model").description("install and check the planner's model");
  model
    .command("list")
    .description("the models that can be pulled, and those installed")
    .action((_, command) => list(contextOf(command)));
  model
    .command("pull [id]")
    .description("download a model and use it; by default the largest that this box has room for")
    .action((id, _, command) => pull(contextOf(command), id));
  model
    .command("import <file-or-folder>")
    .description("copy a GGUF model in and use it, for a box that is offline")
    .action(async (source: string, _, command) => {
      const context = contextOf(command);
      await announce(context, await (await storeOf(context)).import(resolve(source)));
    });
  model
    .command("check")
    .description("check the GPU, the files and the servers, and have the model plan")
    .action((_, command) => check(contextOf(command)));
};
