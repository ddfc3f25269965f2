import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { asFlags, interlock, TEST_SETTINGS, TestGateway } from "../support/gateway.js";
import { example } from "../support/manual.js";
import { describeWith, findProgram } from "../support/needs.js";
import { ROS } from "../support/ros/environment.js";
import { isMotion, TestRobot } from "../support/ros/robot.js";
import { ROS_INSIDE, robotInOwnNetwork, rosShell } from "./boxed-ros.js";
import { DebianBox, run } from "./debian-box.js";
import { expectMainJob, expectPicture, expectTextGoal, MODEL } from "./main-job.js";

const CLEAN_ROOT = process.env.INTERLOCK_TEST_DEBIAN_ROOT;
const HAS_ROS = Object.values(ROS).every(Boolean);
const ROS_DOMAIN = 87;
const AS_ENGINEER = ["runuser", "--user=pat", "--"];
const DATA = "/var/lib/interlock";
const PROVISION = `
profile: sim
operators: [{ name: olga, role: admin }]
robot: { id: "picker-{machine}" }
mqtt: { port: 0 }
web: { port: 0 }
model: { backend: none }
`;

vi.setConfig({ testTimeout: 240_000, hookTimeout: 300_000 });

describeWith({ systemd: findProgram("systemd-analyze") }, "the unit", () => {
  test("scores 3.0 or lower for exposure", async () => {
    const unit = "systemd/interlock.service";
    const report = await run("systemd-analyze", "security", "--offline=true", unit);
    expect(Number(/Overall exposure level.*: ([\d.]+)/.exec(report)[1])).toBeLessThanOrEqual(3);
  });
});

const needs = {
  "a Debian root from .ci/install/40-package.sh": CLEAN_ROOT,
  "systemd-nspawn": findProgram("systemd-nspawn"),
};

// One box goes through its life, so each test starts where the one before it ended.
describeWith(needs, "the .deb on a clean Debian", () => {
  const gateway = Object.assign(new TestGateway(), { dir: DATA });
  let box;
  let deb;
  const property = (name) => box.sh('systemctl show interlock --value --property "$1"', name);
  const install = (file) => box.sh('unshare --net dpkg --force-unsafe-io --install "$1"', file);

  /** Lays these lines over the unit, in place of any before. */
  async function override(lines) {
    const folder = join(box.root, "etc/systemd/system/interlock.service.d");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "test.conf"), `[Service]\n${lines}\n`);
    await box.sh("systemctl daemon-reload");
  }

  async function boot() {
    await box.boot([
      `${join(box.dir, "debs")}:/srv/debs`,
      ...(MODEL ? [`${MODEL}:/srv/model.gguf`] : []),
      ...(HAS_ROS ? [`${process.env.AMENT_PREFIX_PATH}:${ROS_INSIDE}`] : []),
    ]);
    gateway.command = [...box.command, "interlock"];
  }

  /** Waits for the service, and connects to the ports that it took. */
  async function connect() {
    await expect.poll(() => property("SubState"), { timeout: 60_000 }).toBe("running");
    const id = await property("InvocationID");
    const log = () => box.sh('journalctl --output cat "_SYSTEMD_INVOCATION_ID=$1"', id);
    await expect.poll(log).toContain("Ready.");
    [, gateway.mqtt, gateway.web] = /Agents: (\S+)\s+Page: (\S+)/.exec(await log());
    if (!gateway.credentials.ada) await gateway.addTeam({ ada: { tools: ["*"] } });
    return gateway.connect("ada");
  }

  beforeAll(async () => {
    box = await DebianBox.from(CLEAN_ROOT);
    const flags = ["--cpu-only", "--compress", "none", "--out", join(box.dir, "debs")];
    deb = await run(process.execPath, "scripts/build-deb.mjs", ...flags);
    await boot();
  });

  afterAll(async () => {
    for (const agent of gateway.agents) agent.client.end(true);
    await box?.dispose();
  });

  test("installs with no network, compiler or Node, and makes no key", async () => {
    expect(await box.sh("for name in node cc make python3; do command -v $name || :; done")).toBe(
      "",
    );
    await install(deb.replace(box.dir, "/srv"));
    expect(await box.sh(`ls -A ${DATA}`)).toBe("");
    expect(await box.sh("systemd-analyze verify --man=no interlock.service 2>&1")).toBe("");
  });

  test("provisions itself at the next boot, and runs the main job without privileges", async () => {
    writeFileSync(join(box.root, "etc/interlock/provision.yaml"), PROVISION, { mode: 0o644 });
    await box.halt();
    await boot();
    const ada = await connect();
    [{ token: gateway.token }] = JSON.parse(await box.sh(`cat ${DATA}/first-tokens.json`));
    await expectMainJob(gateway, ada);
    await expectPicture(ada);
    expect(ada.topics.out).toMatch(/\/picker-[0-9a-f]{8}\//);
    expect(await box.sh('stat -c %U "/proc/$1"', await property("MainPID"))).toBe("interlock");
    expect(await box.sh(`find ${DATA} ! -user interlock`)).toBe("");
    expect(await box.sh("journalctl --unit interlock")).not.toContain(gateway.token);
    expect(await gateway.json(["doctor"])).toMatchObject({ ok: true });
    const bundle = JSON.parse(await box.sh("interlock support -"));
    expect(bundle.journal.join("\n")).toContain("Ready.");
  });

  test.skipIf(!MODEL)("runs a text goal on a local model, inside the hardened unit", async () => {
    await box.sh(
      `sed -i 's|backend: .*none.*|backend: local\\n  ggufFile: /srv/model.gguf|' ${DATA}/interlock.yaml
       systemctl restart interlock`,
    );
    await expectTextGoal(gateway, await connect());
    await box.sh(`sed -i 's|backend: local|backend: none|' ${DATA}/interlock.yaml`);
  });

  test("systemd's watchdog leaves a live hub alone, and replaces one that hangs", async () => {
    await override("WatchdogSec=6");
    await box.sh("systemctl restart interlock");
    const pid = await property("MainPID");
    const fedFor = async () =>
      (await property("WatchdogTimestampMonotonic")) -
      (await property("ActiveEnterTimestampMonotonic"));
    await expect.poll(fedFor, { interval: 1000 }).toBeGreaterThan(7e6);
    expect(await property("MainPID")).toBe(pid);

    await box.sh('kill -STOP "$1"', pid);
    await expect.poll(() => property("NRestarts"), { timeout: 90_000, interval: 1000 }).toBe("1");
    await connect();
    expect(await box.sh("journalctl --unit interlock")).toContain("Watchdog timeout");
    await override("");
  });

  test("the manual's backup and restore work as written, and it comes back stopped", async () => {
    await box.sh(`cd /root\n${example("backup-and-restore")}`);
    await connect();
    expect(await gateway.json(["status"])).toMatchObject({ stopped: true });
    await gateway.json(["release"]);
  });

  test("an upgrade keeps config and data, backs up before it migrates, and runs on", async () => {
    const tree = join(box.dir, "next");
    await run("dpkg-deb", "--raw-extract", deb, tree);
    const control = join(tree, "DEBIAN/control");
    writeFileSync(control, readFileSync(control, "utf8").replace(/^Version: /m, "$&1:"));
    const migration = join(tree, "usr/lib/interlock/src/store/migrations/999-next.sql");
    writeFileSync(migration, "CREATE TABLE next (id INTEGER) STRICT;");
    await run("dpkg-deb", "-Znone", "--build", tree, join(box.dir, "debs/next.deb"));

    const config = await box.sh(`cat ${DATA}/interlock.yaml`);
    await install("/srv/debs/next.deb");
    await expectMainJob(gateway, await connect());
    expect(await box.sh(`cat ${DATA}/interlock.yaml`)).toBe(config);
    expect(await box.sh(`ls ${DATA}`)).toMatch(/^interlock\.db\.format-\d+\.\d+\.bak$/m);
  });

  test("removing and purging it end the service and keep the data", async () => {
    const key = await box.sh(`sha256sum ${DATA}/keys/master.key`);
    await box.sh("dpkg --remove interlock; dpkg --purge interlock");
    expect(await property("ActiveState")).toBe("inactive");
    expect(existsSync(join(box.root, "usr/lib/interlock"))).toBe(false);
    expect(await box.sh(`sha256sum ${DATA}/keys/master.key`)).toBe(key);

    await install("/srv/debs/next.deb");
    expect(await gateway.json(["agent", "list"])).toContainEqual(
      expect.objectContaining({ id: "ada" }),
    );
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  });

  describeWith(ROS, "beside a ROS 2 robot", () => {
    let robot;
    let ada;

    /** Runs a command of the package from a shell that has sourced ROS, and returns its JSON. */
    async function inShell(args, variables, before = []) {
      const shell = await rosShell(box, variables);
      const command = [...before, ...box.command, ...AS_ENGINEER, ...shell, "interlock"];
      const { code, stdout, stderr } = await interlock([...args, "--json"], {}, command);
      expect(code, stdout + stderr).toBe(0);
      return JSON.parse(stdout);
    }

    /** Resolves with the event of the base's first command to move. */
    async function setOff() {
      await expect.poll(async () => (await gateway.api("/status")).body.fault).toBe(null);
      const moving = robot.next(isMotion);
      const id = await ada.request("drive", { distance: 1, speed: 0.1 });
      await gateway.approve(await ada.approvalOf(id));
      return moving;
    }

    beforeAll(() => box.sh("useradd pat; echo 'pat ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pat"));
    afterAll(() => robot?.stop());

    test("init proposes a profile that doctor passes, on the package's own DDS settings", async () => {
      await box.sh(`find ${DATA} -mindepth 1 -delete`);
      const alone = await robotInOwnNetwork();
      onTestFinished(() => alone.stop());
      const flags = asFlags({
        ...TEST_SETTINGS,
        ...{ "mqtt.host": "127.0.0.1", "web.host": "127.0.0.1" },
        ...{ "robot.watchOnly": false, "ros.useSimTime": false },
      });
      await inShell(["init", "--propose", "rover", ...flags], {}, alone.enter);
      // With no ROS sourced, so from what init recorded.
      const doctor = await run(...alone.enter, ...box.command, "sh", "-c", "interlock doctor; :");
      expect(doctor).toMatch(/^ok +lidar scan/m);
      expect(doctor).not.toContain("FAIL");
    });

    test("the hardened unit reaches DDS as the shell did, and runs the main job", async () => {
      robot = await TestRobot.start(ROS_DOMAIN);
      await inShell(["init", "--ros-only"], robot.env);
      gateway.credentials = {};
      gateway.token = await gateway.addOperator("olga", "admin");
      await box.sh("systemctl start interlock");
      ada = await connect();
      await expect.poll(async () => (await gateway.api("/status")).body.fault).toBe(null);
      await expectMainJob(gateway, ada);
    });

    test("Promise 5: when the hub is killed, systemd leaves the others time to stop the base", async () => {
      // Without it, the zero can only come from a process that outlived the hub.
      await override("ExecStopPost=\nRestart=no");
      const pid = await property("MainPID");
      await setOff();
      // The worst case: they do not get the CPU until systemd has dealt with them.
      await box.sh('systemctl kill --signal=STOP interlock; kill -KILL "$1"', pid);
      await expect.poll(() => property("ActiveState")).toBe("failed");
      expect((await robot.tell()).linear).toBe(0);
    });

    test("Promise 5: when every process is killed at once, the unit sends the zero", async () => {
      await override("Restart=no");
      await box.sh("systemctl start interlock");
      ada = await connect();
      await setOff();
      // Frozen first, so that none of them sees another die.
      await box.sh(
        "systemctl kill --signal=STOP interlock; systemctl kill --signal=KILL interlock",
      );
      await expect.poll(() => property("ActiveState")).toBe("failed");
      const log = await box.sh("journalctl --unit interlock --lines 5");
      expect(log).toContain("The base has a zero velocity");
      expect((await robot.tell()).linear).toBe(0);
    });
  });
});
