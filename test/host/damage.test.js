// What a gateway does with a folder that has been damaged, and what `restore` keeps of later changes.
import { randomBytes } from "node:crypto";
import {
  closeSync,
  cpSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseDocument } from "yaml";
import { initialize } from "../../dist/cli/initialize.js";
import { writeBackup } from "../../dist/cli/upkeep/backup.js";
import { restore } from "../../dist/cli/upkeep/restore.js";
import { loadConfig } from "../../dist/config/load.js";
import { gatewayFolder } from "../../dist/config/paths.js";
import { putSaved, Site } from "../../dist/gateway/site.js";
import { openRecords } from "../../dist/identity/records.js";
import { systemClock } from "../../dist/protocol/clock.js";
import { TestGateway } from "../support/gateway.js";

const square = (kind, size) => ({
  kind,
  polygon: [
    [1, 1],
    [1 + size, 1],
    [1 + size, 1 + size],
    [1, 1 + size],
  ],
});

let scratch, original, backup;

function change(folder, edit) {
  const records = openRecords(folder);
  const result = records.store.write((tx) => edit(records, tx));
  writeFileSync(folder.checkpoint, JSON.stringify(records.signer.sign("head", records.audit.head)));
  records.store.close();
  return result;
}

function configure({ config }, settings) {
  const document = parseDocument(readFileSync(config, "utf8"));
  for (const [key, value] of Object.entries(settings)) document.setIn(key.split("."), value);
  writeFileSync(config, document.toString());
}

function copy() {
  const folder = gatewayFolder(mkdtempSync(join(scratch, "copy-")));
  cpSync(original.root, folder.root, { recursive: true });
  return folder;
}

const edit = ({ database }, sql) => new Database(database).exec(sql).close();
const zonesOf = (folder) =>
  change(folder, (records) => new Site(records, loadConfig(folder.config)).zones);

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), "interlock-"));
  original = gatewayFolder(join(scratch, "original"));
  await initialize(original, "sim", []);
  configure(original, { "zones.pond": square("keep_out", 1) });
  change(original, ({ roles, sessions }, tx) => {
    roles.addRemote({ id: "ada", owner: "ann", tools: ["observe", "drive"] }, "test");
    sessions.add({ id: "ops", members: ["ada"] }, "test");
    putSaved(tx, "zones", "stairs", square("keep_out", 1));
  });
  backup = join(scratch, "backup.tar.gz");
  const descriptor = openSync(backup, "w");
  writeBackup(original, descriptor);
  closeSync(descriptor);
});
afterAll(() => rmSync(scratch, { recursive: true }));

describe("the gateway refuses to start, with the cause and the way back", () => {
  const DAMAGE = {
    "interlock.db is missing": ({ database }) => rmSync(database),
    "interlock.db is empty": ({ database }) => writeFileSync(database, ""),
    "interlock.db is not a gateway's": ({ database }) => {
      rmSync(database);
      edit({ database }, "CREATE TABLE other (x)");
    },
    "interlock.db is damaged (file is not": ({ database }) =>
      writeFileSync(database, randomBytes(8192)),
    "interlock.db is damaged (database disk": ({ database }) =>
      writeFileSync(database, readFileSync(database).subarray(0, 8192)),
    'the row "stairs" of site': (folder) => edit(folder, "UPDATE site SET value = '{\"kind'"),
    "master.key is missing": ({ masterKey }) => rmSync(masterKey),
    "master.key is damaged": ({ masterKey }) => writeFileSync(masterKey, "short"),
    "master.key does not open": ({ masterKey }) => writeFileSync(masterKey, randomBytes(32)),
    "one of the two is another gateway's": (folder) => {
      edit(folder, "DELETE FROM session_keys");
      writeFileSync(folder.masterKey, randomBytes(32));
    },
  };

  test.for(Object.keys(DAMAGE))("%s", (cause) => {
    const folder = copy();
    DAMAGE[cause](folder);
    const before = readdirSync(folder.root);
    expect(() => openRecords(folder)).toThrow(cause);
    expect(() => openRecords(folder)).toThrow("interlock restore");
    expect(readdirSync(folder.root)).toEqual(before);
    restore(folder, backup, systemClock);
    expect(Object.keys(zonesOf(folder))).toEqual(["stairs", "pond"]);
  });

  test.for(Object.keys(DAMAGE).filter((cause) => /master.key|another/.test(cause)))(
    "and doctor says the same: %s",
    async (cause) => {
      const folder = copy();
      const gateway = Object.assign(new TestGateway(), { dir: folder.root });
      onTestFinished(() => gateway.dispose());
      DAMAGE[cause](folder);
      const { code, stdout } = await gateway.cli(["doctor", "--json"]);
      const keys = JSON.parse(stdout).findings.find(({ name }) => name === "keys");
      expect([code, keys.ok]).toEqual([1, false]);
      expect(() => openRecords(folder)).toThrow(keys.detail);
      expect(keys.detail).toContain(cause);
    },
  );

  test("and no command makes a blank database in place of a lost one", async () => {
    const gateway = Object.assign(new TestGateway(), { dir: copy().root });
    onTestFinished(() => gateway.dispose());
    rmSync(join(gateway.dir, "interlock.db"));
    for (const command of [["run"], ["operator", "add", "pat"], ["backup"], ["doctor"]]) {
      const { code, stdout, stderr } = await gateway.cli(command);
      expect([code, stdout + stderr]).toEqual([
        1,
        expect.stringContaining("interlock.db is missing"),
      ]);
    }
  });
});

test("a session's damaged key is set aside, and is not taken for a wrong master key", async () => {
  const folder = copy();
  edit(folder, "UPDATE session_keys SET wrapped = randomblob(76)");
  change(folder, ({ vault, quarantine }) => {
    expect(vault.openJson(vault.sealJson("ops", "still works"))).toBe("still works");
    expect(quarantine.health).toMatchObject({ ok: false });
  });
});

describe("restore keeps every later restriction, and lists it", () => {
  test("zones that were drawn or redrawn, on the page or in the config", () => {
    const folder = copy();
    change(folder, (_, tx) => {
      putSaved(tx, "zones", "lift", square("keep_out", 2));
      putSaved(tx, "zones", "stairs", square("keep_out", 3));
    });
    configure(folder, { "zones.pond": square("keep_out", 4), "zones.yard": square("keep_in", 5) });
    const { kept } = restore(folder, backup, systemClock);
    expect(zonesOf(folder)).toEqual({
      lift: square("keep_out", 2),
      stairs: square("keep_out", 3),
      "stairs (backup)": square("keep_out", 1),
      pond: square("keep_out", 1),
      "pond (later)": square("keep_out", 4),
      yard: square("keep_in", 5),
    });
    expect(kept.map((words) => words.match(/"(\w+)"/)[1])).toEqual([
      "lift",
      "stairs",
      "pond",
      "yard",
    ]);
  });

  test("tools, scopes, sessions and limits that were taken away, but nothing that was given", () => {
    const folder = copy();
    change(folder, ({ roles, sessions }) => {
      roles.update("ada", { tools: ["observe", "turn"], scope: { maxSpeed: 0.1 } }, "test");
      sessions.leave("ops", "ada", "test");
    });
    configure(folder, { "base.maxSpeed": 0.05, "base.maxTurnSpeed": 99 });
    const { kept, settingsChanged } = restore(folder, backup, systemClock);
    change(folder, ({ roles, sessions }) => {
      expect(roles.get("ada")).toMatchObject({ tools: ["observe"], scope: { maxSpeed: 0.1 } });
      expect(sessions.admits("ops", "ada")).toBe(false);
    });
    const { maxTurnSpeed } = loadConfig(original.config).base;
    expect(loadConfig(folder.config).base).toMatchObject({ maxSpeed: 0.05, maxTurnSpeed });
    expect([kept.length, settingsChanged]).toEqual([3, ["base.maxTurnSpeed"]]);
  });

  test("zones, even when the master key is lost", () => {
    const folder = copy();
    change(folder, (_, tx) => putSaved(tx, "zones", "lift", square("keep_out", 2)));
    rmSync(folder.masterKey);
    expect(restore(folder, backup, systemClock).kept).toEqual(['the keep_out zone "lift"']);
  });

  test("but not those of another gateway that it replaces", async () => {
    const folder = gatewayFolder(join(scratch, "other"));
    await initialize(folder, "sim", ["base.maxSpeed=0.05"]);
    expect(restore(folder, backup, systemClock)).toMatchObject({
      revocationsKept: false,
      kept: [],
    });
  });

  test("with nothing changed, it lists nothing", () => {
    expect(restore(copy(), backup, systemClock)).toMatchObject({ kept: [], settingsChanged: [] });
  });
});
