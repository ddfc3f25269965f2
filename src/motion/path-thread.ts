// The thread that PathWorker starts.
import { parentPort } from "node:worker_threads";
import { PathPlanner } from "../navigation/path-planner.js";
import type { ToPathThread } from "./path-worker.js";

const planner = new PathPlanner();

parentPort?.on("message", (message: ToPathThread) => {
  if ("map" in message) planner.setMap(message.map);
  else planner.find(message.request, (answer) => parentPort?.postMessage(answer));
});
