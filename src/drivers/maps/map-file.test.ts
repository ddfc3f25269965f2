import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { PNG } from "pngjs";
import { afterAll, describe, expect, test } from "vitest";
import { Refusal } from "../../protocol/problem.js";
import { FREE, OCCUPIED, UNKNOWN } from "../../protocol/sensors.js";
import { readMapFile } from "./map-file.js";

const dir = mkdtempSync(join(tmpdir(), "interlock-"));
afterAll(() => rmSync(dir, { recursive: true }));

const YAML = `image: floor.pgm
resolution: 0.05
origin: [-1, -2.5, 0.5]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
`;
const GREYS = [0, 205, 254, 254, 254, 10];
const pgm = (header, bytes = GREYS) => Buffer.concat([Buffer.from(header), Buffer.from(bytes)]);
const PGM = pgm("P5\n3 2\n255\n");
const PLAIN = Buffer.from(`P2\n3 2\n255\n${GREYS.join(" ")}\n`);
const png = (alpha = 255, options = {}) => {
  const data = Buffer.from(GREYS.flatMap((grey) => [grey, grey, grey, alpha]));
  return PNG.sync.write(Object.assign(new PNG({ width: 3, height: 2 }), { data }), options);
};

function read(yaml = YAML, image = PGM) {
  writeFileSync(join(dir, "floor.yaml"), yaml);
  writeFileSync(join(dir, "floor.pgm"), image);
  return readMapFile(join(dir, "floor.yaml"));
}

test("the image's bottom row is the one at the origin", () => {
  expect(read()).toEqual({
    resolution: 0.05,
    origin: { x: -1, y: -2.5, yaw: 0.5 },
    width: 3,
    height: 2,
    cells: Uint8Array.of(FREE, FREE, OCCUPIED, OCCUPIED, UNKNOWN, FREE),
  });
});

test("thresholds, raw mode and transparency decide as in map_server", () => {
  expect(read(YAML.replace("0.196", "0.25")).cells[4]).toBe(FREE);
  const raw = read(`${YAML}mode: raw`, pgm("P5 3 2 255 ", [0, 100, 255, 19, 50, 66]));
  expect([...raw.cells]).toEqual([FREE, UNKNOWN, OCCUPIED, FREE, OCCUPIED, UNKNOWN]);
  expect(new Set(read(YAML, png(0)).cells)).toEqual(new Set([UNKNOWN]));
});

describe("a map as people save it gives the same result", () => {
  const inverted = GREYS.map((grey) => 255 - grey);
  const wide = GREYS.flatMap((grey) => [grey, grey]);
  test.each([
    ["CRLF and a byte-order mark", `\ufeff${YAML.replaceAll("\n", "\r\n")}`, PGM],
    ["an absolute path", YAML.replace("floor.pgm", join(dir, "floor.pgm")), PGM],
    ["another tool's keys", `${YAML}mode: Trinary\nsaved_by: slam\n`, PGM],
    ["negated", YAML.replace("negate: 0", "negate: true"), pgm("P5 3 2 255 ", inverted)],
    ["a comment in the image", YAML, pgm("P5\n# CREATOR: GIMP\n3 2\n255\n")],
    ["CRLF in the image's header", YAML, pgm("P5\r\n3 2\r\n255\r\n")],
    ["16 bits", YAML, pgm("P5 3 2 65535\n", wide)],
    ["a plain PGM", YAML, PLAIN],
    ["a colour PNG", YAML, png()],
    ["a grey PNG", YAML, png(255, { colorType: 0 })],
  ])("%s", (_, yaml, image) => {
    expect(read(yaml, image)).toEqual(read());
  });
});

describe("a bad map gets a message that names the cause", () => {
  const huge = png();
  huge.writeUInt32BE(2 ** 30, 16);
  test.each([
    ["floor.yaml:2: resolution.*decimals with a point", YAML.replace("0.05", "0,05"), PGM],
    ["origin", YAML.replace(", 0.5]", "]"), PGM],
    ["at most occupied_thresh", YAML.replace("0.196", "0.7"), PGM],
    ["other.pgm: the map's image is not a file", YAML.replace("floor", "other"), PGM],
    ["expected a PGM", YAML, Buffer.from("GIF89a")],
    ["ends after 5 of 6 bytes", YAML, PGM.subarray(0, -1)],
    ["it has 5 pixels", YAML, PLAIN.subarray(0, -3)],
    ["above its white", YAML, pgm("P5 3 2 100\n")],
    ["99999 by 99999", YAML, pgm("P5 99999 99999 255\n")],
    ["1073741824 by 2", YAML, huge],
  ])("%s", (message, yaml, image) => {
    expect(() => read(yaml, image)).toThrow(new RegExp(message));
  });

  test("the image in place of the YAML file", () => {
    read();
    expect(() => readMapFile(join(dir, "floor.pgm"))).toThrow("not its image");
    expect(() => readMapFile(dir)).toThrow("is not a file");
  });
});

test("a damaged file is read whole or refused", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.uint8Array({ maxLength: 3 })), {
    minLength: 1,
    maxLength: 3,
  });
  const damage = (bytes, [at, cut, added]) => {
    const start = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, start), added, bytes.subarray(start + cut)]);
  };
  const samples = [Buffer.from(YAML), PGM, PLAIN, png()];
  const property = fc.property(fc.nat(3), edits, (sample, changes) => {
    const damaged = changes.reduce(damage, samples[sample]);
    try {
      const { cells, width, height } = sample === 0 ? read(damaged) : read(YAML, damaged);
      return cells.length === width * height && cells.every((cell) => cell <= UNKNOWN);
    } catch (error) {
      return error instanceof Refusal && error.message.includes(dir);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
