import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startTeam } from "../support/fixtures.js";
import { asFlags, interlock, TestGateway } from "../support/gateway.js";

const SAMPLE = "firmware-config/provision.yaml";
const root = mkdtempSync(join(tmpdir(), "interlock-setup-"));
afterAll(() => rmSync(root, { recursive: true }));

const at = (name) => Object.assign(new TestGateway(), { dir: join(root, name) });
const read = ({ dir }, name) => readFileSync(join(dir, name), "utf8");

function written(name, text) {
  writeFileSync(join(root, name), text);
  return join(root, name);
}

/** What a fresh shell has once it has sourced the gateway's record of ROS. */
function recordedRos({ dir }) {
  const output = execFileSync("/bin/sh", ["-c", '. "$0/ros.env"; env -0', dir], { env: {} });
  const lines = output.toString().split("\0");
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2)));
}

describe("provisioning", () => {
  test("two boxes from one file share no key or token, and a second boot changes nothing", async () => {
    const boxes = [at("one"), at("two")];
    for (const box of boxes) {
      const { stdout } = await box.cli(["provision", SAMPLE]);
      expect(stdout).not.toContain(JSON.parse(read(box, "first-tokens.json"))[0].token);
    }
    for (const name of ["keys/master.key", "first-tokens.json"]) {
      expect(read(boxes[0], name)).not.toBe(read(boxes[1], name));
      expect(statSync(join(boxes[0].dir, name)).mode & 0o777).toBe(0o600);
    }
    expect(parse(read(boxes[0], "interlock.yaml"))).toMatchObject({
      robot: { id: expect.stringMatching(/^picker-[0-9a-f]{8}$/), driver: "sim" },
      model: { backend: "none" },
    });
    const key = read(boxes[0], "keys/master.key");
    expect(await boxes[0].json(["provision", SAMPLE])).toMatchObject({ provisioned: false });
    expect(read(boxes[0], "keys/master.key")).toBe(key);
  });

  test("it takes the upstream broker and the ROS of the file, saved with CRLF and a BOM", async () => {
    written("setup.bash", "echo sourcing; export AMENT_PREFIX_PATH=/opt/overlay ROS_DOMAIN_ID=1");
    const lines = [
      "\ufeffprofile: sim",
      "environment: { setupFile: setup.bash, variables: { ROS_DOMAIN_ID: 7 } }",
      "upstream: { url: 'mqtts://localhost:8883', passwordFile: password }",
    ];
    const box = at("fleet");
    await box.json(["provision", written("fleet.yaml", lines.join("\r\n"))]);
    expect(recordedRos(box)).toMatchObject({
      AMENT_PREFIX_PATH: "/opt/overlay",
      ROS_DOMAIN_ID: "7",
    });
    expect(parse(read(box, "interlock.yaml")).upstream.passwordFile).toBe(join(root, "password"));
  });

  test("a wrong setting is named with its line, and the next boot can try again", async () => {
    const box = at("retry");
    const wrong = written("wrong.yaml", "profile: sim\nbase:\n  maxSpeed: 0,3\n");
    expect((await box.cli(["provision", wrong])).stderr).toContain("wrong.yaml:3: base.maxSpeed");
    const twice = written("twice.yaml", "profile: sim\noperators: [{name: pat}, {name: pat}]");
    expect((await box.cli(["provision", twice])).stderr).toContain("is taken");
    expect(existsSync(join(box.dir, "interlock.yaml"))).toBe(false);
    expect(await box.json(["provision", SAMPLE])).toMatchObject({ provisioned: true });
  });

  test("one that lost power while it moved its files in is finished, with the same keys", async () => {
    const box = at("cut");
    await box.json(["provision", SAMPLE]);
    const key = read(box, "keys/master.key");
    mkdirSync(join(box.dir, ".provision-whole"));
    for (const name of ["interlock.yaml", "interlock.db"]) {
      renameSync(join(box.dir, name), join(box.dir, ".provision-whole", name));
    }
    await box.json(["provision", SAMPLE]);
    expect(read(box, "keys/master.key")).toBe(key);
    expect(await box.json(["operator", "list"])).toMatchObject([{ name: "admin" }]);
  });
});

test("init records the shell's ROS as text, and nothing else of the shell", async () => {
  const box = at("ros");
  const ros = {
    AMENT_PREFIX_PATH: "/home/pat/ws/install:/opt/ros/humble",
    ROS_DOMAIN_ID: "42",
    RMW_IMPLEMENTATION: "rmw_cyclonedds_cpp",
    CYCLONEDDS_URI: "<General name='$(false)'>\n\"`false`\"\\</General>",
  };
  await interlock(["init", "--profile", "sim", "--dir", box.dir], { ...ros, HF_TOKEN: "secret" });
  expect(recordedRos(box)).toMatchObject(ros);
  expect(read(box, "ros.env")).not.toContain("secret");
  await interlock(["init", "--ros-only", "--dir", box.dir], { ...ros, ROS_DOMAIN_ID: "43" });
  expect(recordedRos(box).ROS_DOMAIN_ID).toBe("43");
});

describe("doctor", () => {
  async function failuresOf(gateway, settings = {}) {
    const { code, stdout } = await gateway.cli(["doctor", "--json", ...asFlags(settings)]);
    const failures = JSON.parse(stdout).findings.filter(({ ok }) => !ok);
    expect(code).toBe(failures.length > 0 ? 1 : 0);
    for (const { fix } of failures) expect(fix).toBeTruthy();
    return Object.fromEntries(failures.map(({ name, detail }) => [name, detail]));
  }

  test("passes a sound gateway, and names each fault of a broken one with its fix", async () => {
    const gateway = await TestGateway.create({ parent: root });
    expect(await failuresOf(gateway)).toEqual({});

    const squatter = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => squatter.close());
    await once(squatter, "listening");
    const notPem = written("not.pem", "");
    writeFileSync(join(gateway.dir, "interlock.db"), "not a database".repeat(100));
    const failures = await failuresOf(gateway, {
      "mqtt.port": squatter.address().port,
      "health.minFreeMegabytes": 1e12,
      "web.tls": true,
      tls: { certFile: notPem, keyFile: notPem },
    });
    expect(failures).toEqual({
      "mqtt port": expect.stringContaining("EADDRINUSE"),
      disk: expect.stringContaining("are needed"),
      database: expect.stringContaining("not a database"),
      certificate: expect.stringContaining("tls.keyFile"),
    });
  });

  test("warns of an overlay that it cannot see, and of a shell that differs from the service", async () => {
    const { dir } = await TestGateway.create({ parent: root });
    const shell = {
      AMENT_PREFIX_PATH: join(root, "no-overlay"),
      ROS_DISTRO: "",
      ROS_DOMAIN_ID: "7",
    };
    await interlock(["init", "--ros-only", "--dir", dir], shell);
    const doctor = ["doctor", "--dir", dir, "--set", "robot.driver=ros2"];
    const { stdout } = await interlock(doctor, { ...shell, ROS_DOMAIN_ID: "8" });
    expect(stdout).toMatch(/^warn +ros overlay: .*no-overlay$/m);
    expect(stdout).toMatch(/^warn +ros record: .* differ in ROS_DOMAIN_ID$/m);
    expect(stdout).toMatch(/^FAIL +ROS environment: .*\n +Fix: source/m);
  });

  test("names a folder that is not set up, and the line of a bad setting", async () => {
    expect((await failuresOf(at("nothing"))).config).toContain("does not exist");
    const gateway = await TestGateway.create({ parent: root });
    const config = read(gateway, "interlock.yaml").replace("maxSpeed", "maxSped");
    writeFileSync(join(gateway.dir, "interlock.yaml"), config);
    expect((await failuresOf(gateway)).config).toMatch(/interlock\.yaml:\d+: base\.maxSped/);
  });
});

test("a support bundle shows what happened, and no secret or message body", async () => {
  const server = {
    url: "http://pat:hush-1@127.0.0.1:9/v1?key=hush-2",
    extraBody: { id: "hush-3" },
  };
  const { gateway, ada } = await startTeam(
    { ada: {}, bo: {} },
    { settings: { "model.openai": server } },
  );
  await ada.send({ to: "bo", body: { text: "hush-4" } });
  await ada.call("go_to", { place: "hush-5" });
  await ada.final(await ada.goal({ text: "hush-6" }));

  const { file } = await gateway.json(["support"]);
  const text = readFileSync(file, "utf8");
  const key = readFileSync(join(gateway.dir, "keys/master.key"));
  const secrets = [
    gateway.token,
    ada.credentials.password,
    key.toString("hex"),
    key.toString("base64"),
  ];
  for (const secret of ["hush-", ...secrets]) expect(text).not.toContain(secret);
  const bundle = JSON.parse(text);
  expect(bundle.config).toMatchObject({ robot: { driver: "sim" }, base: { maxSpeed: 0.5 } });
  expect(bundle.audit).toContainEqual(expect.objectContaining({ kind: "tool.refused" }));
  expect(bundle.doctor).toContainEqual({ name: "gateway", ok: true, detail: "running" });
});
