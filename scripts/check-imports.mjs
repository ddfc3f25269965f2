// Fails if an import points against the architecture, or goes round in a circle.
// docs/reference/architecture.md gives the layers.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A folder may import from any later layer. */
const HUB_LAYERS = [
  ["cli"],
  ["hub"],
  ["http"],
  ["bus", "health"],
  ["teamwork"],
  ["agents"],
  ["gateway", "inference"],
  ["history"],
  ["router"],
  ["identity"],
  ["store"],
  ["config"],
  ["missions"],
  ["protocol"],
  ["geometry"],
].map((layer, depth, all) => layer.map((folder) => [folder, all.slice(depth + 1).flat()]));

const allowed = {
  ...Object.fromEntries(HUB_LAYERS.flat()),
  setup: ["cameras", "drivers", "safety", "config", "protocol", "geometry"],
  cameras: ["motion", "drivers", "config", "protocol", "geometry"],
  motion: ["drivers", "navigation", "safety", "config", "protocol", "geometry"],
  drivers: ["safety", "config", "protocol", "geometry"],
  navigation: ["safety", "protocol", "geometry"],
  safety: ["protocol", "geometry"],
  client: ["protocol"],
};
allowed.cli.push("setup", "cameras", "motion", "drivers", "client");
allowed.hub.push("motion", "cameras");
allowed.gateway.push("safety");

/** These do no I/O, so they need none of Node's modules but the one for hashes and signatures. */
const PURE = ["protocol", "geometry", "safety", "navigation", "missions"];

const partOf = (file) => file.split("/")[0].replace(/\.[jt]s$/, "");
const faults = [];
/** For each file, those that it imports. Types count too. */
const imports = new Map();
for (const file of readdirSync("src", { recursive: true })) {
  const from = partOf(file);
  if (!file.endsWith(".ts") || file.endsWith(".test.ts")) continue;
  const text = readFileSync(join("src", file), "utf8");
  imports.set(file, []);
  for (const [, specifier] of text.matchAll(/(?:from |import ?\(?)"([^"]+)"/g)) {
    const to = specifier.startsWith(".") ? partOf(join(dirname(file), specifier)) : undefined;
    if (to) imports.get(file).push(join(dirname(file), specifier).replace(/\.js$/, ".ts"));
    const doesIo = PURE.includes(from) && /^node:(?!crypto$)/.test(specifier);
    if (doesIo || (to && to !== from && !allowed[from]?.includes(to))) {
      faults.push(`src/${file} may not import ${specifier}`);
    }
  }
}

const searched = new Set();
function findCircles(file, path) {
  if (path.includes(file)) {
    faults.push(`an import circle: ${[...path.slice(path.indexOf(file)), file].join(" → ")}`);
  } else if (!searched.has(file)) {
    searched.add(file);
    for (const next of imports.get(file) ?? []) findCircles(next, [...path, file]);
  }
}
for (const file of imports.keys()) findCircles(file, []);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
