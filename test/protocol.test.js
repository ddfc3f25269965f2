// docs/protocol/: the schemas are current, and both clients pass the frame fixtures.
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseEnvelope } from "../dist/protocol/envelope.js";
import { protocolSchemas } from "../dist/protocol/json-schemas.js";
import { decodeFrame, encodeFrame } from "../dist/protocol/upstream/frame.js";
import { Keyring } from "../dist/protocol/upstream/keyring.js";
import { signingKeyOf, verifyingKeyOf } from "../dist/protocol/upstream/signing.js";
import { describeWith } from "./support/needs.js";
import { fixture, schemaFaults } from "./support/protocol.js";
import { PYTHON, PythonClient } from "./support/python.js";

const bytes = (hex) => Buffer.from(hex, "hex");

// After a change of the protocol, `npx vitest run test/protocol.test.js -u` writes them again.
test.for(Object.entries(protocolSchemas()))("%s is current", async ([name, schema]) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
    `../docs/protocol/${name}`,
  );
});

test.for(fixture("exchanges.json"))(
  "the schema and the gateway agree on $name",
  ({ send, final }) => {
    const envelope = { id: "1", from: "ada", session: "ops", status: "final", ...send };
    const valid = final.code !== "invalid_envelope";
    expect(schemaFaults("envelope", envelope) === null).toBe(valid);
    if (valid) {
      parseEnvelope(envelope);
      expect(schemaFaults(send.type.replace(".", "-"), send.body)).toBeNull();
    } else expect(() => parseEnvelope(envelope)).toThrow();
  },
);

test("the schema wants a body", () => {
  const envelope = { id: "1", from: "a", to: "b", session: "s", status: "final", type: "message" };
  expect(schemaFaults("envelope", envelope)).toMatchObject([{ keyword: "required" }]);
});

function frames(codec) {
  const { keys, valid, invalid } = fixture("frames.json");
  const [own, table] = [keys.sealingKey, keys.table];

  test.for(valid)("$name", async ({ signer, topic, header, sealed, opened, frame }) => {
    const { seed, publicKey: key } = keys[signer];
    const parts = sealed.map((part) => part.length / 2);
    expect(schemaFaults("frame-header", { ...header, parts })).toBeNull();
    expect(await codec.encode({ topic, seed, header, parts: sealed })).toBe(frame);
    expect(await codec.decode({ topic, key, frame, own, table })).toEqual(opened);
  });

  test.for(invalid)("refuses $name", async ({ signer, topic, frame }) => {
    expect(
      await codec.decode({ topic, key: keys[signer].publicKey, frame, own, table }),
    ).toBeNull();
  });
}

describe("frames, in the typed client", () =>
  frames({
    encode: ({ topic, seed, header, parts }) =>
      encodeFrame(topic, signingKeyOf(bytes(seed)), header, parts.map(bytes)).toString("hex"),
    decode({ topic, key, frame, own, table }) {
      const decoded = decodeFrame(topic, bytes(frame));
      if (!decoded?.isSignedBy(verifyingKeyOf(key))) return null;
      return decoded.parts.map((part) => JSON.parse(new Keyring(bytes(own), table).open(part)));
    },
  }));

describeWith(PYTHON, "frames, in the Python client", () => {
  let python;
  beforeAll(() => {
    python = new PythonClient();
  });
  afterAll(() => python.close());
  frames({
    encode: (args) => python.invoke("encode", args),
    decode: (args) => python.invoke("decode", args),
  });
});

test("the typed client loads no native module", () => {
  const script = 'await import("interlock-gateway/client"); console.log("loaded")';
  const flags = ["--no-addons", "--input-type=module", "-e"];
  // Some packages load their addon only when first used, so none may be in reach at all.
  const listing = `${script}; const { createRequire } = await import("node:module");
    console.log(Object.keys(createRequire(import.meta.url).cache).join())`;
  const loaded = execFileSync(process.execPath, [...flags, listing], { encoding: "utf8" });
  expect(loaded).toMatch(/^loaded\n.*tweetnacl/);
  expect(loaded).not.toMatch(/better-sqlite3|rclnodejs|node-llama-cpp/);
});
