// Writes the files beside it with an earlier version's own build and test helpers.
// Usage: node make.mjs CHECKOUT, where CHECKOUT is a built copy of that version.
import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const old = (file) => import(join(resolve(process.argv[2]), file));
const here = (file) => new URL(file, import.meta.url).pathname;
const { TestGateway } = await old("test/support/gateway.js");
const { gatewayFolder } = await old("dist/config/paths.js");
const { openRecords } = await old("dist/identity/records.js");
const { Retention } = await old("dist/store/retention.js");

const gateway = await TestGateway.create({ settings: { "retention.days": 36_500 } });
writeFileSync(join(gateway.dir, "patrol.yaml"), "stages:\n  look: { ask: bob }\n");
appendFileSync(
  join(gateway.dir, "interlock.yaml"),
  "workflows:\n  patrol: { definitionFile: patrol.yaml }\n",
);
await gateway.addTeam({ ada: {}, bob: {}, cyd: {}, dan: {} });
await gateway.json(["agent", "revoke", "cyd"]);

// So that the audit log begins at an anchor.
const records = openRecords(gatewayFolder(gateway.dir));
await new Retention(records, { days: -1, megabytes: 100 }).prune();
records.store.close();

await gateway.start();
const ada = await gateway.connect("ada");
const ask = async (to, type, body) => ada.final(await ada.send({ to, type, body }));
const zone = {
  kind: "keep_out",
  polygon: [
    [3, 3],
    [4, 3],
    [4, 4],
    [3, 4],
  ],
};
await gateway.api("/site", { kind: "zones", name: "stairs", value: zone }, { method: "PUT" });
await gateway.api(
  "/site",
  { kind: "places", name: "shelf", value: { x: 1, y: 0 } },
  { method: "PUT" },
);
await ada.request("turn", { angle: 0.1 }, { id: "turn" });
await gateway.approve(await ada.approvalOf("turn"));
await ada.final("turn");
await ask("documents", "document.write", { document: "plan", fields: { goal: "tidy" } });
await ask("context", "note.put", { key: "k", value: "private" });
await ada.send({ to: "workflows", type: "human.ask", body: { question: "Which shelf?" } });
await ada.send({
  id: "patrol",
  to: "workflows",
  type: "workflow.start",
  body: { workflow: "patrol" },
});
const bob = await gateway.connect("bob");
await bob.send({ to: "workflows", replyTo: (await bob.hears(() => true)).id, body: "all clear" });
await ada.final("patrol");
for (const asker of [ada, await gateway.connect("dan")]) {
  const id = await asker.send({ to: "bob", task: "shared", body: "please help" });
  await bob.hears((heard) => heard.id === id);
}
await bob.send({ to: "ada", body: "bye" });
await bob.disconnect();
await ada.send({ to: "bob", body: "small" });
await ada.send({ to: "bob", body: "large ".repeat(500) });
await ada.call("stop");
await ada.client.unsubscribeAsync(ada.topics.in);
await ada.request("observe", {}, { id: "unheard" });
// Acknowledgements are cleared from the database a moment after they come.
await sleep(500);

// These two describe the machine that it ran on.
for (const name of ["ros.env", "ports.json"]) rmSync(join(gateway.dir, name), { force: true });
rmSync(here("backup.tar.gz"), { force: true });
await gateway.json(["backup", here("backup.tar.gz")]);
await gateway.kill("SIGKILL");
execFileSync("tar", ["-czf", here("folder.tar.gz"), "-C", gateway.dir, "--exclude=*.sock", "."]);
const { token, credentials } = gateway;
writeFileSync(here("logins.json"), `${JSON.stringify({ token, credentials }, null, 2)}\n`);
await gateway.dispose();
