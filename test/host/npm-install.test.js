import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { BASE_TOOLS, TestGateway } from "../support/gateway.js";
import { describeWith } from "../support/needs.js";
import { expectMainJob, expectPicture } from "./main-job.js";

vi.setConfig({ testTimeout: 600_000 });

const needs = { "INTERLOCK_TEST_NPM_INSTALL=1": process.env.INTERLOCK_TEST_NPM_INSTALL };

describeWith(needs, "installed by npm outside the checkout", () => {
  let dir;
  let env;
  const run = async (cwd, program, ...args) =>
    (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout.trim();

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), "interlock-npm-"));
    // A user's shell: without ROS, so rclnodejs is left out, and without this npm run's settings.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(AMENT_|ROS_|npm_(?!config_nodedir))/.test(name),
    );
    env = { ...Object.fromEntries(inherited), npm_config_better_sqlite3_local_prebuilds: dir };
    env.PATH = env.PATH.split(":")
      .filter((folder) => !existsSync(join(folder, "ros2")))
      .join(":");
    // Stands in for better-sqlite3's download. Without either, each install compiles for minutes.
    const sqlite = "node_modules/better-sqlite3";
    const { version } = JSON.parse(readFileSync(`${sqlite}/package.json`));
    const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-linux-${process.arch}`;
    const archive = join(dir, `${name}.tar.gz`);
    await run(sqlite, "tar", "-czf", archive, "build/Release/better_sqlite3.node");
  });

  afterAll(() => rmSync(dir, { recursive: true, force: true }));

  async function expectItWorksFrom(specifier) {
    const project = mkdtempSync(join(dir, "project-"));
    writeFileSync(join(project, "package.json"), "{}");
    await run(project, "npm", "install", "--prefer-offline", "--no-audit", specifier);
    const gateway = await TestGateway.create({
      command: [join(project, "node_modules/.bin/interlock")],
    });
    onTestFinished(() => gateway.dispose());
    await gateway.addTeam({ ada: { tools: [...BASE_TOOLS, "snapshot"] } });
    await gateway.start();
    const ada = await gateway.connect("ada");
    await expectMainJob(gateway, ada);
    await expectPicture(ada);
    const script = 'import("interlock-gateway/client").then((m) => console.log(Object.keys(m)))';
    expect(await run(project, process.execPath, "--eval", script)).toMatch(/\w/);
  }

  /** A repository of the files as they are now. Packing in the checkout would rebuild its dist/. */
  async function copyOfCheckout() {
    const copy = mkdtempSync(join(dir, "source-"));
    const list = "git ls-files -z --cached --others --exclude-standard";
    await run(".", "sh", "-c", `${list} | tar --null -T - -c | tar -x -C "$1"`, "sh", copy);
    return copy;
  }

  test("from the tarball of npm pack, it runs the main job", async () => {
    const copy = await copyOfCheckout();
    await run(".", "ln", "-s", join(process.cwd(), "node_modules"), copy);
    const tarball = (await run(copy, "npm", "pack", "--silent")).split("\n").at(-1);
    await expectItWorksFrom(join(copy, tarball));
  });

  test("from a git URL, it builds itself and runs the main job", async () => {
    const copy = await copyOfCheckout();
    const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    await run(copy, "git", "init", "--quiet");
    await run(copy, "git", "add", "--all");
    await run(copy, "git", ...author, "commit", "--quiet", "--message", "Copy the checkout");
    await expectItWorksFrom(`git+file://${copy}`);
  });
});
