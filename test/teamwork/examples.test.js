import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { TestGateway } from "../support/gateway.js";

function start(example, ...flags) {
  const child = spawn(process.execPath, [`examples/${example}/run.mjs`, ...flags]);
  onTestFinished(() => child.kill());
  let [output, errors] = ["", ""];
  child.stdout.on("data", (text) => (output += text));
  child.stderr.on("data", (text) => (errors += text));
  const ended = once(child, "close").then(([code]) => {
    if (code !== 0) throw new Error(`it ended with ${code}\n${output}\n${errors}`);
    return output;
  });
  const printed = async (pattern) => {
    while (!pattern.test(output)) await Promise.race([once(child.stdout, "data"), ended]);
    return pattern.exec(output).slice(1);
  };
  return { ended, printed };
}

test("patrol-report: three owners' findings become a report, after one rejection", async () => {
  const output = await start("patrol-report").ended;
  expect(output).toMatch(/approves: .*Go to packing.*Say who found what.*sam is asked/s);
  const [, ...lines] = output.split("\n\n").at(-1).trim().split("\n");
  expect(lines.map((line) => /\[(.*)\]$/.exec(line)[1]).join("; ")).toBe(
    "safety, stock; safety, stock; stock; stock; upkeep; upkeep",
  );
  expect(lines[1]).toMatch(/At \(.*, -2\.\d\): the nearest obstacle is \d/);
});

test("robot-booking: one conflict settles itself, a deadlock goes to a person, a booking holds", async () => {
  const [, agreed, decided, held] = (await start("robot-booking").ended).split(/^\n/m);
  expect(agreed + decided).toContain("survey is told: moved, 14:00-15:00");
  expect(agreed).toContain("stock has 10:00-11:00");
  expect(agreed).not.toContain("is asked");
  expect(decided).toContain("chooses: survey keeps its booking");
  expect(held).toContain("survey asks to drive: device_busy");
});

test("weekly-report: the deletion waits for the meeting's owner, and the mail for an approval", async () => {
  const { ended, printed } = start("weekly-report", "--page");
  const [office] = await printed(/office: (\S+)\/meetings/);
  const [web, tia] = await printed(/tia's page: (\S+)\/login\?token=(\S+)\n/);
  const [sam] = await printed(/sam's page: \S+token=(\S+)\n/);
  const page = Object.assign(new TestGateway(), { web, token: sam });
  const inOffice = async (path) => (await fetch(office + path)).json();
  const cardFor = async (tool) => {
    const find = async () =>
      (await page.api("/approvals")).body.find(({ steps }) => steps[0].tool === tool);
    await expect.poll(find).toBeDefined();
    return (await find()).id;
  };

  const deletion = await cardFor("delete_meeting");
  await page.approve(deletion, sam);
  expect(await cardFor("delete_meeting")).toBe(deletion);
  expect(await inOffice("/meetings")).toMatchObject([{ title: "Supplier call" }]);
  await page.approve(deletion, tia);
  await page.approve(await cardFor("book_meeting"));
  const mail = await cardFor("send_mail");
  expect(await inOffice("/meetings")).toMatchObject([
    { title: "Team meeting", at: "Monday 10:00" },
  ]);
  expect(await inOffice("/mail")).toEqual([]);
  await page.approve(mail);
  expect(await ended).toMatch(
    /To team@example.org.*order a bearing \(uma\).*We meet on Monday 10:00/s,
  );
});

test("night-round: one approval, and a report with each reading and the room that was shut", async () => {
  const source = readFileSync("examples/night-round/round.mission.js", "utf8");
  expect(source.trimEnd().split("\n").length).toBeLessThanOrEqual(25);
  const output = await start("night-round").ended;
  expect(output.match(/sam approves/g)).toHaveLength(1);
  expect(output).toContain("watch is told: The store is shut");
  expect(output).toMatch(/lab.gauge.body.bar`: `2.25`.*lab.door.*boiler.gauge.body.bar`: `2.5`/s);
  expect(output).toMatch(/## Calls that failed\n\n- Call 5, `go_to\({"place":"store".*`blocked`/);
  expect(output).toMatch(/`go_to\({"place":"dock"}\)` .* succeeded/);
  const pictures = [...output.matchAll(/`readings\.(\w+)\.picture`: call .*\n\n!\[.*\]\((.*)\)/g)];
  onTestFinished(() => rmSync(dirname(pictures[0][2]), { recursive: true }));
  expect(pictures.map(([, room]) => room)).toEqual(["lab", "boiler"]);
  for (const [, , file] of pictures) expect((await sharp(file).metadata()).width).toBe(640);
});
