// A thread that PathThreads starts.
import { deserialize, serialize } from "node:v8";
import { parentPort, workerData } from "node:worker_threads";
import type { PathRequest } from "../navigation/path-finder.js";
import { PathPlanner, type Seen } from "../navigation/path-planner.js";
import type { GridMap } from "../protocol/sensors.js";
import { lowerPriority } from "./priority.js";

/** Each but `map` and `restore` gets one answer. What is saved is bytes, which cost the guard's thread little. */
export type ToPathThread =
  | { type: "map"; map: GridMap }
  | { type: "save" }
  | { type: "restore"; saved: Uint8Array }
  | { type: "find" | "look"; request: PathRequest }
  | { type: "preview"; request: PathRequest; seen: Seen };

const planner = new PathPlanner();
const answer = (value: unknown) => parentPort?.postMessage(value);

if (workerData.isBackground) lowerPriority();
parentPort?.on("message", (message: ToPathThread) => {
  if (message.type === "map") planner.setMap(message.map);
  else if (message.type === "save") answer(serialize(planner.seen.saved));
  else if (message.type === "restore") planner.seen.restore(deserialize(message.saved));
  else if (message.type === "preview") answer(planner.previewAmong(message.request, message.seen));
  else if (message.type === "look") answer(planner.look(message.request));
  else planner.find(message.request, answer);
});
