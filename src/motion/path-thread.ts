// A thread that PathThreads starts.
import { parentPort, workerData } from "node:worker_threads";
import type { PathRequest } from "../navigation/path-finder.js";
import { PathPlanner, type Seen } from "../navigation/path-planner.js";
import type { GridMap } from "../protocol/sensors.js";
import { lowerPriority } from "./priority.js";

/** Each but `map` gets one answer. */
export type ToPathThread =
  | { type: "map"; map: GridMap }
  | { type: "find" | "look"; request: PathRequest }
  | { type: "preview"; request: PathRequest; seen: Seen };

const planner = new PathPlanner();
const answer = (value: unknown) => parentPort?.postMessage(value);

if (workerData.isBackground) lowerPriority();
parentPort?.on("message", (message: ToPathThread) => {
  if (message.type === "map") planner.setMap(message.map);
  else if (message.type === "preview") answer(planner.previewAmong(message.request, message.seen));
  else if (message.type === "look") answer(planner.look(message.request));
  else planner.find(message.request, answer);
});
