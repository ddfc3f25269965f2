import { describe, expect, test } from "vitest";
import { box, OLGA, SIM, unitGateway } from "../../test/support/unit-gateway.js";
import { loadConfig, profileFile } from "../config/load.js";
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
