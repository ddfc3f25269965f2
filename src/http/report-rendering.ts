import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packagePath } from "../config/paths.js";
import type { ReportFormat } from "../missions/report.js";
import { type RenderedReport, renderReport } from "../missions/report-pictures.js";
import type { MissionReport } from "../protocol/mission.js";
import type { Pacer } from "../router/pacer.js";

/** Up to this many calls take less time than a thread takes to start. */
const FEW_CALLS = 20;

/** A report of thousands of calls takes seconds to write, and the hub's thread has leases to renew. */
export async function renderOnThread(
  { calls, ...rest }: MissionReport,
  format: ReportFormat,
  pacer: Pacer,
): Promise<RenderedReport> {
  if (calls.length <= FEW_CALLS) return renderReport({ ...rest, calls }, format);
  const workerData = { rest, format, count: calls.length };
  const worker = new Worker(packagePath("dist/http/report-thread.js"), {
    workerData,
    execArgv: [],
  });
  const send = async () => {
    for (const call of calls) {
      if (!pacer.hasTime) await pacer.turn();
      worker.postMessage(call);
    }
  };
  const [[rendered]] = await Promise.all([once(worker, "message"), send()]).finally(() =>
    worker.terminate(),
  );
  return rendered;
}
