// earlier-version/make.mjs made the folder and the backup with a build of commit aa746a1. The folder
// is as SIGKILL left it, with its last writes still in the write-ahead log. Its keys guard nothing.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../dist/config/paths.js";
import { TestGateway } from "../support/gateway.js";

const fixture = (name) => packagePath(`test/host/earlier-version/${name}`);
const logins = JSON.parse(readFileSync(fixture("logins.json")));

const SOURCES = {
  folder: ({ dir }) =>
    execFileSync("tar", ["-xzf", fixture("folder.tar.gz"), "--no-same-owner", "-C", dir]),
  backup: (gateway) => gateway.json(["restore", fixture("backup.tar.gz")]),
};

test.for(Object.keys(SOURCES))("a %s of the first release opens whole", async (source) => {
  const gateway = Object.assign(new TestGateway(), logins, {
    dir: mkdtempSync(join(tmpdir(), "interlock-")),
  });
  onTestFinished(() => gateway.dispose());
  await SOURCES[source](gateway);
  await gateway.start();
  const get = async (path) => (await gateway.api(path)).body;
  expect(await get("/status")).toMatchObject({ stopped: true });
  expect(await get("/inbox")).toMatchObject([{ text: "Which shelf?" }]);

  await expect(gateway.connect("cyd")).rejects.toThrow(/refused/);
  const [ada, bob] = [await gateway.connect("ada"), await gateway.connect("bob")];
  await bob.until(() => bob.heard.length === 2);
  expect(bob.heard.map(({ body }) => body)).toEqual(["small", "large ".repeat(500)]);
  // Promise 2: both ada and dan spoke to bob in this task, and dan spoke last.
  const id = await bob.send({ to: "ada", task: "shared", body: "on it" });
  expect((await ada.hears((heard) => heard.id === id)).chain).toEqual(["ada", "dan", "bob"]);
  expect(await get("/tasks/1")).toMatchObject({ state: "succeeded", result: "all clear" });
  expect(await ada.final("unheard")).toMatchObject({ outcome: "succeeded" });
  // The robot is stopped, so a turn that ran again would be refused.
  expect(await ada.call("turn", { angle: 0.1 }, { id: "turn" })).toEqual({ outcome: "succeeded" });

  const ask = async (to, type, body) =>
    (await ada.final(await ada.send({ to, type, body }))).result;
  const document = "plan";
  expect(await ask("documents", "document.read", { document })).toMatchObject({
    value: { goal: "tidy" },
  });
  await ask("documents", "document.write", {
    document,
    base: { ada: 1 },
    fields: { goal: "rest" },
  });
  expect((await ask("documents", "document.history", { document })).writes).toHaveLength(2);
  expect(await ask("context", "note.get", { key: "k" })).toMatchObject({ value: "private" });
  const { result: site } = await ada.call("describe");
  expect(site).toMatchObject({
    places: { shelf: { x: 1, y: 0 } },
    zones: expect.arrayContaining(["stairs"]),
  });

  const { entries } = await get("/audit?agent=olga");
  expect(entries.map(({ kind }) => kind)).toContain("approval.signed");
  await expect
    .poll(async () => (await get("/history?outcome=succeeded&person=olga")).lines)
    .toContainEqual(expect.objectContaining({ approvedBy: ["olga"], what: "Turn 6° left" }));
  expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  expect((await get("/status")).health.map(({ name }) => name)).not.toContain("records");
});
