// TLS, invitations and secrets, through the real command line.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { connectAsync } from "mqtt";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../dist/client/index.js";
import { TestGateway } from "./support/gateway.js";
import { describeWith, findProgram } from "./support/needs.js";
import { schemaFaults } from "./support/protocol.js";
import { PYTHON, PythonClient } from "./support/python.js";

const SECURE = { "mqtt.tls": true, "web.tls": true, "log.level": "debug" };

async function invite(gateway, id, flags = ["--owner", "ann", "--tools", "observe"]) {
  const out = join(gateway.dir, `${id}-${performance.now()}.invitation`);
  await gateway.json(["agent", "invite", id, "--session", "ops", "--out", out, ...flags]);
  return { path: out, ...JSON.parse(readFileSync(out)) };
}

async function connected(path, options) {
  const client = await connect(path, { timeout: 60, ...options });
  onTestFinished(() => client.close());
  return client;
}

/** The page's status, and the fingerprint of the certificate that it came under. */
const visit = (url, ca) =>
  new Promise((resolve, reject) => {
    get(url, { ca, agent: false }, (response) => {
      const { fingerprint256: fingerprint } = response.socket.getPeerCertificate();
      resolve({ status: response.resume().statusCode, fingerprint });
    }).on("error", reject);
  });

test.for(["mqtt", "web"])("%s off loopback without TLS is refused", async (section) => {
  const settings = { [`${section}.host`]: "0.0.0.0", [`${section}.tls`]: false };
  await expect(TestGateway.create({ settings })).rejects.toThrow("off loopback needs TLS");
});

describe("with the authority that init makes", () => {
  let gateway, ada;
  beforeAll(async () => {
    gateway = await TestGateway.create({ settings: SECURE });
    await gateway.start();
    ada = await invite(gateway, "ada");
  });
  afterAll(() => gateway.dispose());

  test("the connection file is all that an agent needs, and nothing gets in without it", async () => {
    const { path, ...content } = ada;
    const { url, ca } = ada.direct;
    expect(schemaFaults("connection-file", content)).toBeNull();
    expect([url, gateway.web]).toEqual([
      expect.stringMatching(/^mqtts:/),
      expect.stringMatching(/^https:/),
    ]);
    expect(await (await connected(path)).call("observe")).toMatchObject({ outcome: "succeeded" });
    expect(await visit(gateway.web, ca)).toMatchObject({ status: 200 });
    expect(ca).not.toContain("PRIVATE");

    await expect(visit(gateway.web)).rejects.toThrow(/certificate/);
    const untrusting = { ...content, direct: { ...ada.direct, ca: undefined } };
    await expect(connect(untrusting, { timeout: 2 })).rejects.toThrow(/certificate/);
    const once = { ca, reconnectPeriod: 0 };
    await expect(connectAsync(url, once, false)).rejects.toThrow("Not authorized");
    await expect(connectAsync(url.replace("mqtts", "mqtt"), once, false)).rejects.toThrow();
  });

  describeWith(PYTHON, "the Python client", () => {
    test("trusts it from the same file", async () => {
      const client = new PythonClient();
      onTestFinished(() => client.close());
      await client.invoke("connect", { path: ada.path, timeout: 60 });
      expect(await client.call("observe")).toMatchObject({ outcome: "succeeded" });
    });
  });

  test("a second invitation replaces the first, and overwrites no file", async () => {
    const first = await invite(gateway, "bob");
    const client = await connected(first.path, { onError() {} });
    const again = await gateway.cli(["agent", "invite", "bob", "--out", first.path]);
    expect(again.stderr).toContain("exists");
    expect(await client.call("observe")).toMatchObject({ outcome: "succeeded" });
    const second = await invite(gateway, "bob", []);
    await expect.poll(() => client.isClosed).toBe(true);
    await expect(connect(first.path)).rejects.toMatchObject({ code: "not_permitted" });
    await connected(second.path);
  });

  test("an operator's token rotates and is revoked, and their grants are on the record", async () => {
    const first = await gateway.addOperator("pia");
    const terms = ["--tools", "observe", "--until", "1h"];
    const { id } = await gateway.json(["grant", "add", "ada", ...terms], first);
    const { token } = await gateway.json(["operator", "rotate", "pia"]);
    const revokeGrant = (as) => gateway.cli(["grant", "revoke", id], as);
    expect((await revokeGrant(first)).stderr).toContain("not an operator's");
    expect((await revokeGrant(token)).code).toBe(0);
    await gateway.json(["operator", "revoke", "pia"]);
    expect((await revokeGrant(token)).stderr).toContain("not an operator's");
    const rows = await gateway.json(["audit", "show"]);
    expect(rows.map(({ kind }) => kind).filter((kind) => /^(grant|operator)/.test(kind))).toEqual([
      ...["operator.added", "operator.added", "grant.added"],
      ...["operator.rotated", "grant.revoked", "operator.revoked"],
    ]);
  });

  test("failed logins are slowed and audited, and a good one still gets in", async () => {
    const { url, ca } = ada.direct;
    const login = { ca, username: "ada", password: "a wrong guess", reconnectPeriod: 0 };
    const guesses = Array.from({ length: 30 }, () => connectAsync(url, login, false));
    const outcomes = Promise.allSettled(guesses);
    await connected(ada.path);
    expect((await outcomes).map(({ status }) => status)).not.toContain("fulfilled");
    const kinds = (await gateway.json(["audit", "show"])).map(({ kind }) => kind);
    expect(kinds).toEqual(expect.arrayContaining(["login.refused", "login.limited"]));
  });

  test("a renewed certificate is taken up without a restart, under the same authority", async () => {
    const client = await connected(ada.path);
    const { fingerprint } = await gateway.json(["tls", "renew"]);
    const { pem } = await gateway.json(["tls", "authority"]);
    expect(pem).toBe(ada.direct.ca);
    await expect.poll(() => visit(gateway.web, pem)).toMatchObject({ fingerprint });
    expect(await client.call("observe")).toMatchObject({ outcome: "succeeded" });
  });

  test("keys are private, and no file or log holds a secret or a body", async () => {
    const client = await connected(ada.path);
    await client.send({ to: "*", body: "a private remark" });
    await client.call("observe", { "a private remark": 1 });
    await gateway.kill();
    const names = readdirSync(gateway.dir, { recursive: true });
    const files = names.map((name) => join(gateway.dir, name)).filter((f) => statSync(f).isFile());
    const secret = files.filter((file) => /\/keys\/|\.invitation$/.test(file));
    expect(secret.length).toBeGreaterThanOrEqual(4);
    for (const file of secret) expect([file, statSync(file).mode & 0o777]).toEqual([file, 0o600]);
    const kept = files.filter((file) => !file.endsWith(".invitation"));
    const all = gateway.logs + kept.map((file) => readFileSync(file, "latin1")).join();
    for (const text of [ada.direct.password, gateway.token, "a private remark", "a wrong guess"]) {
      expect(all.includes(text), text).toBe(false);
    }
  });
});

describeWith({ OpenSSL: findProgram("openssl") }, "with the site's own certificate", () => {
  test("it is served and handed out, once its key is private", async () => {
    const gateway = await TestGateway.create();
    onTestFinished(() => gateway.dispose());
    const [certFile, keyFile] = ["site.crt", "site.key"].map((name) => join(gateway.dir, name));
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site -addext";
    const rest = ["subjectAltName=IP:127.0.0.1", "-keyout", keyFile, "-out", certFile];
    execFileSync("openssl", [...request.split(" "), ...rest], { stdio: "ignore" });
    // As it comes back from a Windows machine.
    writeFileSync(certFile, `\uFEFF${readFileSync(certFile, "utf8").replaceAll("\n", "\r\n")}`);
    const settings = { ...SECURE, tls: { certFile, keyFile, caFile: certFile } };

    chmodSync(keyFile, 0o644);
    await expect(gateway.start({ settings })).rejects.toThrow("chmod 600");
    chmodSync(keyFile, 0o600);
    await gateway.start({ settings });
    const flags = ["--owner", "ann", "--set", "mqtt.tls=true", "--set", "web.tls=true"];
    const ada = await invite(gateway, "ada", [
      ...flags,
      "--set",
      `tls=${JSON.stringify(settings.tls)}`,
    ]);
    expect(await (await connected(ada.path)).describe()).toMatchObject({ robot: "sim" });
    expect(await visit(gateway.web, ada.direct.ca)).toMatchObject({ status: 200 });
    expect(existsSync(join(gateway.dir, "keys/authority.pem"))).toBe(false);
  });
});
