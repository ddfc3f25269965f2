import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { signedDistance } from "../dist/geometry/polygon.js";
import { EXACT_SPEED, interlock, TestGateway } from "./support/gateway.js";
import { describeWith, findProgram } from "./support/needs.js";
import { DeviceRobot, ON_LOOPBACK } from "./support/ros/device-robot.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";

test.each(readdirSync("firmware-config/profiles"))(
  "the profile %s loads, and begins watch-only unless it is simulated",
  (file) => {
    const { robot } = loadConfig(profileFile(file.replace(".yaml", "")));
    expect(robot.watchOnly).toBe(robot.driver !== "sim");
  },
);

test("a TurtleBot 3 stops outside the 0.16 m within which an LDS-02 is blind", () => {
  const { footprint, margin } = loadConfig(profileFile("turtlebot3")).base;
  // Its URDF has the lidar 0.032 m behind the axle.
  expect(margin - signedDistance(footprint, -0.032, 0)).toBeGreaterThan(0.16);
});

test("the ROS package has the npm package's version", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(readFileSync("package.xml", "utf8")).toContain(`<version>${version}</version>`);
});

describeWith({ ...ROS, cmake: findProgram("cmake") }, "the ament package", () => {
  let prefix, program;

  beforeAll(() => {
    prefix = mkdtempSync(join(tmpdir(), "interlock-ament-"));
    program = join(prefix, "lib/interlock_gateway/interlock");
    const build = join(prefix, "build");
    const paths = `-DCMAKE_PREFIX_PATH=${process.env.AMENT_PREFIX_PATH.replaceAll(":", ";")}`;
    execFileSync("cmake", ["-S", ".", "-B", build, "-Wno-dev", paths]);
    execFileSync("cmake", ["--install", build, "--prefix", prefix]);
  });
  afterAll(() => rmSync(prefix, { recursive: true }));

  /** Starts a program with the package on its path. `said` is all its output so far. */
  function start(command, args, domain) {
    const AMENT_PREFIX_PATH = `${prefix}:${process.env.AMENT_PREFIX_PATH}`;
    const logs = { ROS_LOG_DIR: join(prefix, "log"), PYTHONUNBUFFERED: "1" };
    const env = { ...process.env, ...rosEnvironment(domain), ...logs, AMENT_PREFIX_PATH };
    const child = spawn(command, args, { env });
    const started = { said: "", exited: once(child, "exit") };
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        started.said += text;
      });
    }
    started.interrupt = async () => child.kill("SIGINT") && (await started.exited)[0];
    onTestFinished(started.interrupt);
    return started;
  }

  const statusOf = async (dir) =>
    JSON.parse((await interlock(["status", "--json", "--dir", dir])).stdout);

  async function turtlebot(domain) {
    // The launch arguments must be what turns it on.
    const settings = { ...ON_LOOPBACK, "robot.watchOnly": false };
    const gateway = await TestGateway.create({ profile: "turtlebot3", settings });
    const robot = new DeviceRobot();
    onTestFinished(() => Promise.all([robot.stop(), gateway.dispose()]));
    await robot.start(rosEnvironment(domain));
    return gateway;
  }

  test("is in the index, with its launch files", () => {
    const index = readdirSync(join(prefix, "share/ament_index/resource_index/packages"));
    expect(index).toEqual(["interlock_gateway"]);
    expect(readdirSync(join(prefix, "share/interlock_gateway/launch"))).toEqual(
      expect.arrayContaining(["demo.launch.py", "gateway.launch.py", "nav2.launch.py"]),
    );
  });

  test("runs on the command line that launch_ros makes for gateway.launch.py", async () => {
    const { dir } = await turtlebot(85);
    const parameters = join(dir, "launch_params");
    writeFileSync(parameters, "/**:\n  ros__parameters:\n    robot.watchOnly: true\n");
    const ros = ["--ros-args", "-r", "__node:=interlock", "--params-file", parameters];
    const run = start(program, ["run", "--dir", dir, ...ros], 85);
    await expect.poll(() => run.said).toContain("Ready.");
    await expect.poll(() => statusOf(dir)).toMatchObject({ watchOnly: true, fault: null });
    expect(await run.interrupt()).toBe(0);
  });

  /** `begin` starts both nodes, and returns the one whose output has the gateway's. */
  async function checkDemo(begin) {
    const gateway = await TestGateway.create();
    onTestFinished(() => gateway.dispose());
    await gateway.addTeam({ ada: { tools: ["drive", "arm_move", "observe"] } });
    const run = begin(gateway.dir);
    await expect.poll(() => run.said).toMatch(/mqtt:\/\/\S+/);
    await expect.poll(() => gateway.json(["approvals"])).toHaveLength(2);
    [gateway.mqtt] = /mqtt:\/\/\S+/.exec(run.said);
    const ada = await gateway.connect("ada");
    const steps = [
      { tool: "drive", args: { distance: 0.3, speed: EXACT_SPEED } },
      { tool: "arm_move", args: { joints: { waist: 0.3 } } },
    ];
    const id = await ada.goal({ steps });
    await gateway.json(["approve", await ada.approvalOf(id)]);
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect((await ada.call("observe")).result).toMatchObject({
      pose: { x: expect.closeTo(0.3, 1) },
      joints: { waist: expect.closeTo(0.3) },
    });
  }

  test("runs the demo, with its base and its arm, on the command lines of demo.launch.py", () =>
    checkDemo((dir) => {
      const ros = ["--dir", dir, "--ros-args", "-r", "__ns:=/interlock_demo", "-r", "/tf:=tf"];
      start(program, ["sim-node", ...ros], 88);
      return start(program, ["demo", ...ros, "-p", "robot.driver:=ros2"], 88);
    }));

  // The wheels have no ros2 launch, so these run only on a full ROS 2.
  const hasLaunch = spawnSync("ros2", ["launch", "--help"]).status === 0;
  describe.skipIf(!hasLaunch)("with ros2 launch", () => {
    const launch = (domain, ...args) =>
      start("ros2", ["launch", "interlock_gateway", ...args], domain);

    test("gateway.launch.py passes on its arguments", async () => {
      const { dir } = await turtlebot(86);
      const run = launch(86, "gateway.launch.py", `dir:=${dir}`, "watch_only:=true");
      await expect.poll(() => run.said).toContain("Ready.");
      await expect.poll(() => statusOf(dir)).toMatchObject({ watchOnly: true, fault: null });
      await run.interrupt();
      expect(run.said).toContain("finished cleanly");
    });

    test("demo.launch.py runs the demo", () =>
      checkDemo((dir) => launch(87, "demo.launch.py", `dir:=${dir}`)));
  });
});
