import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Store } from "../../dist/store/store.js";
import { TestGateway } from "../support/gateway.js";

const MIGRATIONS = "src/store/migrations";

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "interlock-scratch-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

describe("a backup that is taken under traffic", () => {
  let gateway;
  let backup;
  let picture;
  const acknowledged = [];
  const stored = (name) => readFileSync(join(gateway.dir, name));

  beforeAll(async () => {
    gateway = await TestGateway.create();
    await gateway.addTeam({ ada: { tools: ["drive", "snapshot"] }, bo: {} });
    writeFileSync(join(gateway.dir, "site.pgm"), "the user's own");
    await gateway.start();
    const ada = await gateway.connect("ada");
    const until = new Date(Date.now() + 3_600_000).toISOString();
    const grant = await gateway.api("/grants", { agent: "ada", tools: ["drive"], until });
    expect(grant).toMatchObject({ status: 200 });
    for (let n = 0; n < 5; n++) acknowledged.push(await ada.send({ to: "bo", body: { n } }));
    ({ result: picture } = await ada.call("snapshot"));
    const traffic = setInterval(() => ada.send({ to: "bo" }).catch(() => {}), 20);
    ({ file: backup } = await gateway.json(["backup"]).finally(() => clearInterval(traffic)));
  });
  afterAll(() => gateway.dispose());

  test("is private, and is never written over", async () => {
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    const before = readFileSync(backup);
    expect((await gateway.cli(["backup", backup])).stderr).toContain("already exists");
    expect(readFileSync(backup).equals(before)).toBe(true);
  });

  test("is not restored over a running gateway", async () => {
    expect((await gateway.cli(["restore", backup])).stderr).toContain("a gateway is running");
  });

  test("is refused if it is cut short or edited, and then nothing has moved", async () => {
    await gateway.kill();
    const dir = scratch();
    const [cut, edited] = [join(dir, "cut.tar.gz"), join(scratch(), "edited.tar.gz")];
    execFileSync("tar", ["-xzf", backup, "-C", dir]);
    new Database(join(dir, "interlock.db")).exec("DELETE FROM audit WHERE seq = 2").close();
    execFileSync("tar", ["-czf", edited, "-C", dir, "."]);
    writeFileSync(cut, readFileSync(backup).subarray(0, -200));

    const state = () => [readdirSync(gateway.dir), stored("interlock.db").toString("base64")];
    const before = state();
    expect((await gateway.cli(["restore", cut])).stderr).toContain("not a whole backup");
    expect((await gateway.cli(["restore", edited])).stderr).toContain("row 2 is missing");
    expect(state()).toEqual(before);
  });

  test("comes back stopped, without grants or ended credentials, and loses nothing", async () => {
    const oldPassword = gateway.credentials.bo.password;
    await gateway.json(["agent", "revoke", "ada"]);
    gateway.credentials.bo = await gateway.json(["agent", "rotate", "bo"]);
    await gateway.addAgent("late");

    const { replaced, revocationsKept } = await gateway.json(["restore", backup]);
    expect(revocationsKept).toBe(true);
    const setAside = Object.assign(new TestGateway(), { dir: replaced });
    expect((await setAside.json(["agent", "list"])).map(({ id }) => id)).toContain("late");
    // The old checkpoint is past the end of the older log, so it goes aside with its own.
    expect(readdirSync(replaced)).toContain("audit-checkpoint.json");
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
    expect(await setAside.json(["audit", "verify"])).toMatchObject({ ok: true });
    expect(stored("site.pgm").toString()).toBe("the user's own");

    await gateway.start();
    expect((await gateway.api("/status")).body.stopped).toBe(true);
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
    await expect(gateway.connect("ada")).rejects.toThrow(/refused/);
    await expect(gateway.connect("bo", { password: oldPassword })).rejects.toThrow(/refused/);
    await gateway.connect("bo");
  });

  test("makes a gateway on another box, with the pictures and the acknowledged mail", async () => {
    const { token, credentials } = gateway;
    const other = Object.assign(new TestGateway(), { dir: join(scratch(), "new"), token });
    onTestFinished(() => other.dispose());
    expect(await other.json(["restore", backup])).toMatchObject({ replaced: null });
    other.credentials.bo = await other.json(["agent", "rotate", credentials.bo.id]);
    await other.start();
    expect((await other.api("/grants")).body).toEqual([]);
    const bo = await other.connect("bo");
    for (const [n, id] of acknowledged.entries()) {
      expect((await bo.hears((message) => message.id === id)).body).toEqual({ n });
    }
    const { result } = await bo.call("attachment_read", { id: picture.attachment, offset: 0 });
    expect(Buffer.from(result.data, "base64")).toHaveLength(picture.bytes);
  });
});

describe("across versions", () => {
  test("a newer database is refused, untouched, and doctor says what to do", async () => {
    const gateway = await TestGateway.create();
    onTestFinished(() => gateway.dispose());
    const file = join(gateway.dir, "interlock.db");
    new Database(file).exec("PRAGMA user_version = 999").close();
    const before = readFileSync(file);
    for (const command of [["run"], ["operator", "add", "pat"], ["doctor"]]) {
      const { code, stdout, stderr } = await gateway.cli(command);
      expect(code).toBe(1);
      expect(stdout + stderr).toMatch(/format 999.*install the newer Interlock/s);
    }
    expect(readFileSync(file).equals(before)).toBe(true);
  });

  test("an older database is copied before it is migrated, and the copy is private", () => {
    const dir = scratch();
    const file = join(dir, "interlock.db");
    const [first, ...later] = readdirSync(MIGRATIONS).sort();
    new Database(file)
      .exec(readFileSync(join(MIGRATIONS, first), "utf8"))
      .exec("INSERT INTO site VALUES ('place', 'dock', '{}'); PRAGMA user_version = 1")
      .close();
    new Store(file).close();

    const copy = join(
      dir,
      readdirSync(dir).find((name) => name.endsWith(".bak")),
    );
    const contents = (path) => {
      const db = new Database(path);
      const names = db.prepare("SELECT name FROM site").pluck().all();
      const format = db.pragma("user_version", { simple: true });
      db.close();
      return { names, format };
    };
    expect(contents(copy)).toEqual({ names: ["dock"], format: 1 });
    expect(contents(file)).toEqual({ names: ["dock"], format: 1 + later.length });
    expect(statSync(copy).mode & 0o077).toBe(0);
  });

  test("the copy that an upgrade left can be restored", async () => {
    const gateway = await TestGateway.create();
    onTestFinished(() => gateway.dispose());
    const copy = join(gateway.dir, "interlock.db.format-1.0.bak");
    const db = new Database(join(gateway.dir, "interlock.db"));
    db.prepare("VACUUM INTO ?").run(copy);
    db.exec("PRAGMA user_version = 999").close();
    await gateway.json(["restore", copy]);
    expect(await gateway.json(["operator", "list"])).toMatchObject([{ name: "olga" }]);
  });
});
