// Takes a report's calls one by one, and answers with the rendered report.
import { parentPort, workerData } from "node:worker_threads";
import { renderReport } from "../missions/report-pictures.js";
import type { CallRecord } from "../protocol/mission.js";

const { rest, format, count } = workerData;
const calls: CallRecord[] = [];
parentPort?.on("message", (call: CallRecord) => {
  if (calls.push(call) === count) parentPort?.postMessage(renderReport({ ...rest, calls }, format));
});
