import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { downloadForDemo } from "../dist/cli/model-download.js";
import { catalog, recommend } from "../dist/inference/files/catalog.js";
import { ModelStore } from "../dist/inference/files/model-store.js";
import { gpuFinding } from "../dist/inference/findings.js";
import { ownFreeMemory, presentGpu } from "../dist/inference/gpu.js";
import { startInProcess } from "./support/in-process.js";
import { serve, temporaryFolder } from "./support/model.js";

const BYTES = Buffer.from(`GGUF${"0123456789".repeat(10_000)}`);
const sha256 = createHash("sha256").update(BYTES).digest("hex");
const TINY = {
  id: "tiny",
  repository: "a/b",
  revision: "main",
  files: [{ name: "tiny.gguf", bytes: BYTES.length, sha256 }],
};
const newStore = () => new ModelStore({}, { root: temporaryFolder() });

describe("pull", () => {
  test("goes on where the last try ended", async () => {
    const starts = [];
    const hub = await serve((request, response) => {
      const from = Number(/\d+/.exec(request.headers.range));
      if (starts.push(from) === 2) return response.writeHead(503).end();
      response.writeHead(206).end(BYTES.subarray(from, from + 40_000));
    });
    const store = newStore();
    await expect(store.pull(TINY, {}, hub)).rejects.toThrow("HTTP 503");
    expect(store.current()).toBeUndefined();
    await store.pull(TINY, {}, hub);
    expect(starts).toEqual([0, 40_000, 40_000, 80_000]);
    expect(readFileSync(store.current()).equals(BYTES)).toBe(true);
  });

  test("starts again if the server ignores the range", async () => {
    let calls = 0;
    const hub = await serve((_, response) =>
      response.end(++calls === 1 ? BYTES.subarray(0, 99) : BYTES),
    );
    expect(readFileSync(await newStore().pull(TINY, {}, hub)).equals(BYTES)).toBe(true);
  });

  test("keeps nothing of a file with the wrong hash", async () => {
    const hub = await serve((_, response) => response.end(Buffer.from(BYTES).fill("x", 50, 51)));
    const store = newStore();
    await expect(store.pull(TINY, {}, hub)).rejects.toThrow("SHA-256");
    expect(store.installed()).toEqual([]);
    expect(existsSync(join(store.folder, "tiny.gguf.part"))).toBe(false);
  });
});

describe("import", () => {
  function folderWith(files) {
    const folder = temporaryFolder();
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    return folder;
  }

  test("takes every shard from a folder", async () => {
    const store = newStore();
    await store.import(
      folderWith({ "m-00001-of-00002.gguf": BYTES, "m-00002-of-00002.gguf": BYTES }),
    );
    expect(store.installed()).toEqual([store.current()]);
  });

  test.each([
    [{}, "no .gguf model"],
    [{ "m-00001-of-00002.gguf": BYTES }, "m-00002-of-00002.gguf does not exist"],
    [{ "m.gguf": "<html>" }, "not a GGUF file"],
    [{ "a.gguf": BYTES, "b.gguf": BYTES }, "several models"],
    [{ [catalog.at(-1).files[0].name]: BYTES }, "SHA-256"],
  ])("says what is wrong with folder %#", async (files, reason) => {
    const store = newStore();
    await expect(store.import(folderWith(files))).rejects.toThrow(reason);
    expect(store.current()).toBeUndefined();
  });
});

test.each([
  [{ ram: 8e9, vram: 16e9 }, "qwen2.5-14b"],
  [{ ram: 64e9, vram: 8e9 }, "qwen3-4b"],
  [{ ram: 64e9, vram: 0 }, "qwen3-4b"],
  [{ ram: 3e9, vram: 0 }, "qwen2.5-1.5b"],
  [{ ram: 1e9, vram: 0 }, "qwen2.5-0.5b"],
])("with %j free, %s is recommended", (free, id) => {
  expect(recommend(free).id).toBe(id);
});

test("a GPU that is present but unused is a failure", () => {
  const onCpu = { device: "cpu", gpus: [], vram: 0 };
  expect(gpuFinding(onCpu, undefined).ok).toBe(true);
  expect(gpuFinding(onCpu, "NVIDIA GPU")).toMatchObject({
    ok: false,
    detail: expect.stringContaining("NOT USED"),
  });
});

test.each([
  ["a Raspberry Pi", "arm64", "/dev/dri/renderD128", { ok: true, fix: undefined }],
  [
    "a Jetson",
    "arm64",
    "/etc/nv_tegra_release",
    { ok: false, fix: expect.stringMatching(/jetson/) },
  ],
  ["a PC with no Vulkan", "x64", "/dev/dri/renderD128", { ok: true, fix: expect.any(String) }],
  ["a PC with no CUDA", "x64", "/dev/nvidiactl", { ok: false, fix: expect.any(String) }],
])("the GPU of %s", (_, architecture, file, expected) => {
  const present = presentGpu(architecture, (path) => path === file);
  const { ok, fix } = gpuFinding({ device: "cpu", gpus: [], vram: 0 }, present);
  expect({ ok, fix }).toEqual(expected);
});

test("the RAM that an integrated GPU may borrow does not count as its own", () => {
  const choice = (state) => recommend({ ram: 20e9, vram: ownFreeMemory(state) }).id;
  expect(choice({ free: 15e9, unifiedSize: 16e9 })).toBe("qwen3-4b");
  expect(choice({ free: 15e9, unifiedSize: 0 })).toBe("qwen2.5-14b");
  expect(choice({ free: 31e9, unifiedSize: 16e9 })).toBe("qwen2.5-14b");
});

test("only the demo downloads, and a failure is a status and nothing worse", async () => {
  let calls = 0;
  vi.stubEnv("HF_ENDPOINT", await serve((_, response) => ++calls && response.writeHead(403).end()));
  onTestFinished(() => vi.unstubAllEnvs());
  const hub = await startInProcess({ ada: {} }, { "model.backend": "local" });
  const ask = async () => hub.ada.final(await hub.ada.goal({ text: "turn left" }));
  expect(await ask()).toMatchObject({
    code: "model_unavailable",
    reason: expect.stringContaining("model pull"),
  });
  expect(calls).toBe(0);
  await downloadForDemo(hub);
  expect(await ask()).toMatchObject({
    code: "model_unavailable",
    reason: expect.stringContaining("HTTP 403"),
  });
  expect(await hub.ada.call("observe")).toMatchObject({ outcome: "succeeded" });
});
