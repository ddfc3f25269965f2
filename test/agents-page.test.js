// Runs the examples of docs/guides/agents.md, in a fleet whose broker wants TLS and a login.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { connect } from "../dist/client/index.js";
import { packagePath } from "../dist/config/paths.js";
import { MOSQUITTO } from "./support/fleet.js";
import { MAIN, TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";
import { Mosquitto } from "./support/mosquitto.js";
import { describeWith, findProgram } from "./support/needs.js";
import { PYTHON, PYTHON_ENV } from "./support/python.js";

const NEEDS = { ...MOSQUITTO, ...PYTHON, mosquitto_rr: findProgram("mosquitto_rr") };

describeWith(NEEDS, "docs/guides/agents.md", () => {
  let gateway, broker, ada;
  const here = (name) => join(gateway.dir, name);

  async function run(program, args, env) {
    const options = { cwd: gateway.dir, env: { ...PYTHON_ENV, ...env } };
    return (await promisify(execFile)(program, args, options)).stdout;
  }

  function shell(code, env) {
    const interlock = `interlock() { "${process.execPath}" "${MAIN}" "$@" --dir .; }`;
    return run("sh", ["-ec", `${interlock}\n${code}`], { INTERLOCK_TOKEN: gateway.token, ...env });
  }

  /** It borrows the certificate that a gateway has issued for loopback. */
  async function startBroker() {
    await gateway.json(["tls", "renew"]);
    writeFileSync(here("acl"), example("mosquitto-acl"), { mode: 0o600 });
    writeFileSync(here("users"), "", { mode: 0o600 });
    for (const user of ["sim", "bob"]) {
      writeFileSync(here(`${user}-password`), `${user}-secret\r\n`, { mode: 0o600 });
      execFileSync("mosquitto_passwd", ["-b", here("users"), user, `${user}-secret`]);
    }
    const pem = here("keys/server.pem");
    const files = {
      certfile: pem,
      keyfile: pem,
      password_file: here("users"),
      acl_file: here("acl"),
    };
    return Mosquitto.start(Object.entries(files).map((setting) => setting.join(" ")));
  }

  beforeAll(async () => {
    gateway = await TestGateway.create();
    broker = await startBroker();
    const upstream = {
      ...parse(example("upstream")).upstream,
      url: broker.url.replace("mqtt", "mqtts"),
      passwordFile: here("sim-password"),
      caFile: here("keys/authority.pem"),
    };
    await gateway.start({ settings: { upstream } });
    await shell(`${example("invite-ada")}interlock grant add ada --tools turn --until 1h`);
    ada = JSON.parse(readFileSync(here("ada.interlock.json")));
    writeFileSync(here("interlock.yaml"), `\nupstream: ${JSON.stringify(upstream)}\n`, {
      flag: "a",
    });
  });
  afterAll(async () => {
    await gateway.dispose();
    await broker.dispose();
  });

  test("any MQTT client", async () => {
    const env = { PORT: new URL(ada.direct.url).port, PASSWORD: ada.direct.password };
    const answer = JSON.parse(await shell(example("mosquitto-rr"), env));
    expect(answer).toMatchObject({ replyTo: "r-17", body: { outcome: "succeeded" } });
  });

  test("the typed client", async () => {
    mkdirSync(here("node_modules"));
    symlinkSync(packagePath("."), here("node_modules/interlock-gateway"));
    writeFileSync(here("agent.mjs"), example("typescript-client"));
    expect(await run(process.execPath, ["agent.mjs"])).toContain(
      "observe succeeded\nturn running\nturn succeeded\n",
    );
  });

  test("the Python client", async () => {
    const printed = await run("python3", ["-c", example("python-client")]);
    expect(printed).toContain("observe succeeded\ngoal succeeded\n");
  });

  test("a fleet, from both clients", async () => {
    await shell(example("invite-bob"));
    const file = here("bob.interlock.json");
    expect(readFileSync(file, "utf8")).not.toMatch(/sim-secret|PRIVATE/);
    const bob = await connect(file, { timeout: 60 });
    onTestFinished(() => bob.close());
    expect(await bob.call("observe")).toMatchObject({ outcome: "succeeded" });
    expect(await bob.robots()).toEqual([{ id: "sim", online: true }]);
    const script = `from interlock_client import Client; print(Client("${file}", timeout=60).robots())`;
    expect(await run("python3", ["-c", script])).toContain("'sim'");
    const logins = await gateway.json(["audit", "show", "--agent", "bob"]);
    expect(JSON.stringify(logins.filter(({ kind }) => kind === "login"))).toContain("upstream");
  });
});
