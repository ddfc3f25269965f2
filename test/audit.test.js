import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { chainHash } from "../dist/store/audit.js";
import { interlock, TestGateway } from "./support/gateway.js";

describe("Promise 10: everything is on the record", () => {
  let gateway;
  beforeAll(async () => {
    gateway = await TestGateway.create();
    await gateway.addTeam({ ada: {}, bob: {} });
    await gateway.start();
    const ada = await gateway.connect("ada");
    await ada.send({ to: "bob", body: "a private remark" });
    await gateway.approve(
      await ada.approvalOf(await ada.request("turn", { angle: 0.2 }, { id: "t" })),
    );
    await ada.final("t");
    await gateway.kill();
    writeFileSync(
      join(gateway.dir, "kept.json"),
      JSON.stringify(await gateway.json(["audit", "checkpoint"])),
    );
  });
  afterAll(() => gateway.dispose());

  function copyWith(tamper) {
    const dir = `${gateway.dir}-copy`;
    cpSync(gateway.dir, dir, { recursive: true });
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const db = new Database(join(dir, "interlock.db"));
    tamper(db, dir);
    db.close();
    return (...flags) => interlock(["audit", "verify", "--dir", dir, ...flags]);
  }

  test("audit show has each step of a request, filters, and exports JSON Lines without bodies", async () => {
    const ofTask = await gateway.json(["audit", "show", "--task", "ada/t"]);
    expect(ofTask.map(({ kind }) => kind).filter((kind) => kind !== "message")).toEqual([
      "tool.checked",
      "approval.asked",
      "approval.signed",
      "tool.started",
      "tool.succeeded",
    ]);
    expect(await gateway.json(["audit", "show", "--agent", "bob"])).toMatchObject([
      { actor: "ada" },
    ]);
    expect(await gateway.json(["audit", "show", "--until", "2020-01-01"])).toEqual([]);
    expect((await gateway.cli(["audit", "show", "--since", "02/01/2027"])).code).toBe(1);
    const { stdout } = await gateway.cli(["audit", "show", "--jsonl"]);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).kind),
    ).toContain("login");
    expect(stdout).not.toContain("private remark");
  });

  test.each([
    ["an edited row", "UPDATE audit SET actor = 'eve' WHERE seq = 4", /row 4 was edited/],
    ["a removed row", "DELETE FROM audit WHERE seq = 4", /row 4 is missing/],
    ["a removed start", "DELETE FROM audit WHERE seq < 3", /row 1 is missing/],
    [
      "swapped rows",
      "UPDATE audit SET seq = -seq WHERE seq IN (4, 5); UPDATE audit SET seq = 9 + seq WHERE seq < 0",
      /row 4/,
    ],
    ["a cut tail", "DELETE FROM audit WHERE seq > 8", /cut off/],
    [
      "faked pruning",
      "INSERT INTO audit_anchor (seq, hash, signature) SELECT seq, hash, '' FROM audit WHERE seq = 3; DELETE FROM audit WHERE seq <= 3",
      /not this gateway's/,
    ],
  ])("audit verify finds %s", async (_, sql, cause) => {
    expect(await copyWith((db) => db.exec(sql))()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(cause),
    });
  });

  test("a checkpoint kept off the box finds a chain that was rewritten whole", async () => {
    const verify = copyWith((db, dir) => {
      rmSync(join(dir, "audit-checkpoint.json"));
      let hash = "";
      for (const row of db.prepare("SELECT * FROM audit ORDER BY seq").all()) {
        hash = chainHash(hash, { ...row, actor: "eve" });
        db.prepare("UPDATE audit SET actor = 'eve', hash = ? WHERE seq = ?").run(hash, row.seq);
      }
    });
    expect((await verify()).code).toBe(0);
    const { code, stdout } = await verify("--checkpoint", join(gateway.dir, "kept.json"));
    expect([code, stdout]).toEqual([1, expect.stringMatching(/rewritten/)]);
  });
});
