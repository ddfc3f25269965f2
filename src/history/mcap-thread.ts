// Takes a stored replay, and answers with its MCAP file.
import { parentPort, workerData } from "node:worker_threads";
import { gunzipSync } from "node:zlib";
import { replayAsMcap } from "./mcap.js";

parentPort?.postMessage(await replayAsMcap(JSON.parse(gunzipSync(workerData).toString())));
