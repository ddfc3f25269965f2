import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startTeam } from "./support/fixtures.js";

const LONG = { distance: 1.9, speed: 0.1 };

test("Promise 7: acknowledged mail survives SIGKILL, sealed, and an id is still acted on once", async () => {
  const { gateway, ada, bob } = await startTeam({ ada: {}, bob: {} });
  await bob.disconnect();
  const send = (agent, i) => agent.send({ id: `m${i}`, to: "bob", body: `plaintext-marker ${i}` });
  await Promise.all(Array.from({ length: 50 }, (_, i) => send(ada, i)));
  await gateway.kill("SIGKILL");
  const files = readdirSync(gateway.dir, { recursive: true }).map((file) =>
    join(gateway.dir, file),
  );
  for (const file of files.filter((path) => statSync(path).isFile())) {
    const text = readFileSync(file, "latin1") + gateway.logs;
    for (const secret of ["plaintext-marker", ada.credentials.password, gateway.token]) {
      expect([file, text.includes(secret)]).toEqual([file, false]);
    }
    if (/\.(key|db)/.test(file)) expect([file, statSync(file).mode & 0o077]).toEqual([file, 0]);
  }

  await gateway.start();
  const again = await gateway.connect("ada");
  await send(again, 49);
  await send(again, 50);
  const reader = await gateway.connect("bob");
  await reader.hears(({ id }) => id === "m50");
  expect(reader.heard.map(({ id }) => id)).toEqual(Array.from({ length: 51 }, (_, i) => `m${i}`));
});

test.each(["SIGKILL", "SIGTERM"])(
  "Promise 7: after %s, unfinished motion ends interrupted, grant or no grant",
  async (signal) => {
    const { gateway, ada } = await startTeam();
    await gateway.json(["grant", "add", "ada", "--tools", "drive", "--until", "1h"]);
    const waiting = await ada.request("turn", { angle: 1 });
    await ada.approvalOf(waiting);
    const fields = { id: "drive", sentAt: new Date().toISOString() };
    const steps = [{ tool: "drive", args: LONG }];
    await ada.goal({ steps }, fields);
    await ada.seesState(({ moving }) => moving);
    await gateway.kill(signal);

    await gateway.start();
    const again = await gateway.connect("ada");
    again.heard.push(...ada.heard);
    await again.goal({ steps }, fields);
    for (const id of ["drive", waiting]) {
      expect(await again.final(id)).toMatchObject({ outcome: "failed", code: "interrupted" });
    }
    expect(await gateway.json(["approvals"])).toEqual([]);
    expect(await gateway.json(["status"])).toMatchObject({ moving: false });
    expect(await gateway.json(["grant", "list"])).toHaveLength(1);
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  },
);

test("Promise 6: a stop survives a restart, and an unreadable stop file starts it latched", async () => {
  const { gateway, ada } = await startTeam();
  await ada.call("stop");
  await gateway.kill("SIGKILL");
  await gateway.start();
  expect(await gateway.json(["status"])).toMatchObject({ stopped: true });
  for (const token of ["", "wrong", ada.credentials.password]) {
    expect((await gateway.cli(["release"], token)).code).toBe(1);
  }
  await gateway.json(["release"]);
  expect(await gateway.json(["status"])).toMatchObject({ stopped: false });
  await gateway.kill();
  writeFileSync(join(gateway.dir, "stop.json"), "\0\0\0");
  await gateway.start();
  expect(await gateway.json(["status"])).toMatchObject({ stopped: true });
});

test("revoking an agent from the command line cuts its connection, card, grant and motion", async () => {
  const { gateway, ada, bob } = await startTeam({ ada: {}, bob: {} });
  await gateway.json(["grant", "add", "ada", "--tools", "drive", "--until", "1h"]);
  await ada.approvalOf(await ada.request("turn", { angle: 1 }));
  await ada.request("drive", LONG, { sentAt: new Date().toISOString() });
  await bob.seesState(({ moving }) => moving);
  const closed = new Promise((resolve) => ada.client.once("close", resolve));
  await gateway.json(["agent", "revoke", "ada"]);
  await closed;
  expect((await bob.seesState(({ moving }) => !moving)).pose.x).toBeLessThan(1.5);
  expect(await gateway.json(["approvals"])).toEqual([]);
  expect(await gateway.json(["grant", "list"])).toEqual([]);
  await expect(gateway.connect("ada")).rejects.toThrow(/Not authorized/);

  const rotated = await gateway.json(["agent", "rotate", "bob"]);
  await expect(gateway.connect("bob")).rejects.toThrow(/Not authorized/);
  gateway.credentials.bob = rotated;
  expect(await (await gateway.connect("bob")).call("observe")).toMatchObject({
    outcome: "succeeded",
  });
  const kinds = (await gateway.json(["audit", "show"])).map(({ kind }) => kind);
  expect(kinds).toEqual(
    expect.arrayContaining(["agent.revoked", "agent.rotated", "login.refused"]),
  );
});

test("a second gateway in the same folder is refused, and the first goes on", async () => {
  const { gateway } = await startTeam();
  expect(await gateway.cli(["run"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/running/),
  });
  expect(await gateway.json(["status"])).toMatchObject({ online: true });
});

test("updating an agent keeps its login and other limits, and ends what it may no longer do", async () => {
  const { gateway, ada } = await startTeam({ ada: { flags: ["--max-speed", "0.4"] } });
  const [drive, turn] = [await ada.request("drive", LONG), await ada.request("turn", { angle: 1 })];
  await Promise.all([ada.approvalOf(drive), ada.approvalOf(turn)]);
  expect(await gateway.json(["agent", "update", "ada", "--tools", "drive"])).toMatchObject({
    owner: "ada-owner",
    scope: { maxSpeed: 0.4 },
  });
  expect(await ada.final(turn)).toMatchObject({ code: "not_permitted" });
  await gateway.approve(await ada.approvalOf(drive));
  await ada.seesState(({ moving }) => moving);
  await gateway.json(["agent", "update", "ada", "--max-speed", "0.05"]);
  expect(await ada.final(drive)).toMatchObject({ outcome: "failed", code: "not_permitted" });
  expect((await gateway.json(["agent", "update", "ada", "--unlimited"])).scope).toEqual({});
  expect((await gateway.cli(["agent", "update", "planning", "--tools", "drive"])).code).toBe(1);
});
