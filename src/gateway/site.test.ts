import { describe, expect, test } from "vitest";
import { box, OLGA, SIM, unitGateway } from "../../test/support/unit-gateway.js";
import { loadConfig, profileFile } from "../config/load.js";
import { auditPage } from "../store/audit-query.js";
import { Site } from "./site.js";

const HERE = { x: 1, y: 1 };
const keepOut = (polygon: unknown) => ({ kind: "keep_out", polygon });
const configWith = (settings: object) =>
  loadConfig(
    profileFile("sim"),
    Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`),
  );
/** "0,0 1,0 1,1" as corners. */
const corners = (text: string) => text.split(" ").map((pair) => pair.split(",").map(Number));

describe("names must differ by more than case, spacing and Unicode form", () => {
  test.each([
    ["lab", "Lab"],
    ["bay 1", "bay  1"],
    ["bay 1", "Bay1"],
    ["loading_bay", "loading bay"],
    ["café", "cafe\u0301"],
    ["lab", "ｌａｂ"],
    ["Straße", "STRASSE"],
  ])("%s and %s", async (first, second) => {
    const { save } = unitGateway();
    const rule = /must differ by more than case/;
    await save("places", first, HERE);
    await save("zones", first, keepOut(box(2, 3)));
    await expect(save("places", second, HERE)).rejects.toThrow(rule);
    await expect(save("places", "other", { ...HERE, aliases: [second] })).rejects.toThrow(rule);
    await expect(save("zones", second, keepOut(box(2, 3)))).rejects.toThrow(rule);
    expect(() => configWith({ places: { [first]: HERE, [second]: HERE } })).toThrow(rule);
    const zone = keepOut(box(2, 3));
    expect(() => configWith({ zones: { [first]: zone, [second]: zone } })).toThrow(rule);
  });

  test("from the config's names and aliases too, and when both are saved at once", async () => {
    const { save } = unitGateway();
    await expect(save("places", "Dock", HERE)).rejects.toThrow(/"Dock" and "dock"/);
    await expect(save("places", "货 架", HERE)).rejects.toThrow(/alias "货架" of "shelves"/);
    const both = await Promise.allSettled([save("places", "a", HERE), save("places", "A", HERE)]);
    expect(both.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  });

  test("but a place can be moved, and numbers and signs tell names apart", async () => {
    const { save, gateway } = unitGateway();
    const names = ["1-11", "11-1", "level 1", "level -1"];
    for (const name of [...names, ...names]) await save("places", name, HERE);
    expect(Object.keys(gateway.site.places)).toEqual(expect.arrayContaining(names));
  });
});

describe("a zone must enclose an area", () => {
  test.each([
    ["1,1 1,1 1,1", /one point/],
    ["0,0 1,1 2,2", /one line/],
    ["0,0 0.1,0.3 0.2,0.6 0.1,0.3", /one line/],
    ["0,0 1,1 1,0 0,1", /crosses itself/],
    ["0,0 4,2 4,0 0,1", /crosses itself/],
    ["0,0 1,1 2,2 2,0 1,1 0,2", /crosses itself/],
    ["0,0 1e300,0 1e300,1", /over 20 km wide/],
    ["-1e308,0 1e308,0 0,1e308", /over 20 km wide/],
    ["2e7,0 20000001,0 2e7,1", /km of the origin/],
  ])("%s is refused, on the page and in the config", async (text, cause) => {
    const zone = keepOut(corners(text));
    await expect(unitGateway().save("zones", "pit", zone)).rejects.toThrow(cause);
    expect(() => configWith({ "zones.pit": zone })).toThrow(cause);
  });

  test.each([
    ["a triangle", "0,0 1,0 0,1"],
    ["a closed ring with a repeated corner", "0,0 1,0 1,0 1,1 0,1 0,0"],
    ["a wall of 1 cm", "0,0 5,0 5,0.01 0,0.01"],
    ["a clockwise U with corners along an edge", "0,0 0,2 1,2 1,1 2,1 2,2 3,2 3,0 2,0 1,0"],
  ])("%s is saved", async (_, text) => {
    const { save, gateway } = unitGateway();
    await save("zones", "pit", keepOut(corners(text)));
    expect(gateway.site.zones.pit).toEqual(keepOut(corners(text)));
  });
});

test("what an earlier version saved stays in force, is reported, and can be removed", async () => {
  const { records } = unitGateway();
  const line = keepOut(corners("0,0 1,1 2,2"));
  records.store.write((tx) => {
    tx.sql("INSERT INTO site VALUES ('places', 'Dock', ?)").run(JSON.stringify(HERE));
    tx.sql("INSERT INTO site VALUES ('zones', 'wall', ?)").run(JSON.stringify(line));
  });
  const site = new Site(records, SIM);
  expect(site).toMatchObject({ places: { Dock: HERE, dock: { x: 5.5 } }, zones: { wall: line } });
  expect(site.faults()).toEqual([expect.stringMatching(/one line/), expect.stringMatching(/Dock/)]);
  await site.save("places", "bench", HERE, OLGA);
  await site.save("places", "Dock", null, OLGA);
  await site.save("zones", "wall", null, OLGA);
  expect(site.faults()).toEqual([]);
});

describe("a change of a saved entry", () => {
  const [PIT, WIDER] = [keepOut(box(2, 3)), keepOut(box(2, 4))];
  async function withPit(...team: Parameters<typeof unitGateway>) {
    const unit = unitGateway(...team);
    await unit.save("zones", "pit", PIT);
    const change = (name: string, value: unknown, was: object = { name: "pit", value: PIT }) =>
      unit.gateway.site.save("zones", name, value, OLGA, was as { name: string; value: unknown });
    return Object.assign(unit, { change });
  }

  test("renames and reshapes in one step, with one audit row", async () => {
    const { gateway, records, change } = await withPit();
    const seen: unknown[] = [];
    gateway.site.on("changed", () => seen.push(gateway.site.zones));
    const { seq } = records.audit.head;
    await change("Pit", WIDER);
    expect(seen).toEqual([{ Pit: WIDER }]);
    expect(new Site(records, SIM).zones).toEqual({ Pit: WIDER });
    expect(auditPage(records.store, {}, { limit: 1 }).entries).toMatchObject([
      { seq: seq + 1, actor: "olga", detail: { name: "Pit", renamedFrom: "pit", value: WIDER } },
    ]);
  });

  test("that is refused leaves the entry as it was", async () => {
    const { gateway, records, save, change } = await withPit();
    await save("zones", "stairs", WIDER);
    await expect(change("stairs", PIT)).rejects.toThrow(/exists already/);
    await expect(change("Stairs", PIT)).rejects.toThrow(/must differ/);
    await expect(change("hole", null)).rejects.toThrow(/needs a value/);
    await expect(change("hole", keepOut(corners("0,0 1,1 2,2")))).rejects.toThrow(/one line/);
    await expect(gateway.site.save("zones", "pit", WIDER, OLGA, null)).rejects.toThrow(/exists/);
    const dock = { name: "dock", value: SIM.places.dock };
    await expect(gateway.site.save("places", "bay", HERE, OLGA, dock)).rejects.toThrow(/config/);
    for (const site of [gateway.site, new Site(records, SIM)]) {
      expect(site.zones).toEqual({ pit: PIT, stairs: WIDER });
    }
  });

  test("does not undo another that was made meanwhile", async () => {
    const { gateway, change } = await withPit();
    const all = await Promise.allSettled([
      change("pit", WIDER),
      change("a", PIT),
      change("pit", null),
    ]);
    const refused = { reason: { message: expect.stringMatching(/meanwhile/) } };
    expect(all).toMatchObject([{ status: "fulfilled" }, refused, refused]);
    expect(gateway.site.zones).toEqual({ pit: WIDER });
  });

  test("cannot rename what a grant, a role or a named mission refers to, nor take such a name", async () => {
    const round = { description: "A round", source: "go_to({ place: 'lab', avoid: inputs.not })" };
    const inputs = { not: { default: ["stairs"] } };
    const config = configWith({ "missions.round": { ...round, inputs } });
    const unit = await withPit({ ada: {}, bob: { scope: { zone: "yard" } } }, config);
    const { gateway, grant, save, change } = unit;
    await expect(change("yard", PIT)).rejects.toThrow(/bob's role, which would then mean "pit"/);
    await expect(change("stairs", PIT)).rejects.toThrow(/the mission "round"/);
    await save("places", "lab", HERE);
    const renamed = gateway.site.save("places", "lab 2", HERE, OLGA, { name: "lab", value: HERE });
    await expect(renamed).rejects.toThrow(/"round", which a new name would break/);
    const { id } = await grant({ zone: "pit" });
    await expect(change("hole", PIT)).rejects.toThrow(/ada's grant, which a new name would break/);
    await gateway.grants.revoke(id, OLGA);
    await change("hole", PIT);
    expect(Object.keys(gateway.site.zones)).toEqual(["hole"]);
  });

  test("cannot rename the zone of a resumable mission, though its grant has ended", async () => {
    const { gateway, grant, send, settle, change } = await withPit();
    const yard = { kind: "area", polygon: box(-3, 3) };
    await change("yard", yard);
    const { id: granted } = await grant({ zone: "yard" });
    const run = await send({ type: "tool.request", body: { mission: "go_to({ x: 1, y: 0 });" } });
    const id = run.last()?.mission as string;
    await gateway.missions.pause(id, OLGA);
    await gateway.grants.revoke(granted, OLGA);
    await settle();
    const rename = () => change("court", yard, { name: "yard", value: yard });
    await expect(rename()).rejects.toThrow(`"yard" is used by the resumable mission ${id}`);
    await gateway.missions.cancel(id, OLGA);
    await rename();
  });

  test("Promise 3: previews a card again that avoids the zone by an alias, and ends one whose place is renamed", async () => {
    const { gateway, save, request, settle } = unitGateway();
    const area = { kind: "area", polygon: box(2, 3), aliases: ["wet floor"] };
    await save("zones", "aisle", area);
    await save("places", "lab", HERE);
    const { last } = await request("go_to", { place: "lab", avoid: ["wet floor"] });
    expect(gateway.approvals.list()[0]?.steps[0]?.summary).toContain('avoiding the zone "aisle"');
    await save("zones", "aisle", { ...area, polygon: box(2, 4) });
    expect(last()).toMatchObject({ previewedAgain: 'the zone "aisle" was changed' });
    await gateway.site.save("places", "office", HERE, OLGA, { name: "lab", value: HERE });
    await settle();
    expect(last()).toMatchObject({ reason: expect.stringContaining('there is no place "lab"') });
  });
});
