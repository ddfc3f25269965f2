// One approval covers a round of three rooms, of which one is shut. It ends in a report, whose
// pictures are left in a temporary folder.
//
//   node examples/night-round/run.mjs [--page]
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onSite } from "../support/site.mjs";

const fileOf = (name) => fileURLToPath(new URL(name, import.meta.url));

// Stands in for the robot's own sensors. A real robot binds these tools to topics, with `ros.read`.
const pressures = [2.25, 2.5, 2.75];
const sensors = createServer(({ url }, response) =>
  response.end(JSON.stringify(url === "/gauge" ? { bar: pressures.shift() } : { open: true })),
);
await once(sensors.listen(0, "127.0.0.1").unref(), "listening");
const reading = (path, description) => ({
  description,
  risk: "none",
  http: { method: "GET", url: `http://127.0.0.1:${sensors.address().port}${path}` },
});

const settings = {
  "sim.worldFile": fileOf("floor.yaml"),
  places: {
    dock: { x: 0, y: 0 },
    lab: { x: -1.75, y: 1.3 },
    store: { x: 0, y: 1.3 },
    boiler: { x: 1.75, y: 1.3 },
  },
  tools: { gauge: reading("/gauge", "Read the gauge"), door: reading("/door", "Look at the door") },
  "missions.night-round": {
    description: "Read the gauge and the door in each room, and take a picture",
    sourceFile: fileOf("round.mission.js"),
    inputs: { patience: { type: "number", default: 20, description: "Seconds at a shut door" } },
  },
};
const agents = {
  watch: { owner: "sam", tools: ["go_to", "observe", "gauge", "door", "snapshot"] },
};

await onSite({ settings, agents }, async ({ clients, printedBy }) => {
  const onProgress = ({ told }) => told && console.log(`watch is told: ${told}`);
  const inputs = { patience: 1 };
  const final = await clients.watch.mission({ name: "night-round" }, { inputs, onProgress });
  if (!final.mission) throw new Error(final.reason);
  const pictures = mkdtempSync(join(tmpdir(), "night-round-"));
  console.log(`\n${await printedBy("mission", "show", final.mission, "--pictures", pictures)}`);
  if (final.outcome !== "succeeded") process.exitCode = 1;
});
