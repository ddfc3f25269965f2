// A patrol whose findings three owners' agents gather into a reviewed report.
//
//   node examples/patrol-report/run.mjs [--page]
import { fileURLToPath } from "node:url";
import { answering, onSite } from "../support/site.mjs";

/** Makes a gather's answer from a function that lists what it notices in one observation. */
const noticing =
  (notice) =>
  ({ results }) =>
    results.patrol
      .filter((result) => result?.sectors)
      .flatMap((seen) => {
        const at = `(${seen.pose.x.toFixed(1)}, ${seen.pose.y.toFixed(1)})`;
        return notice(seen).map((what) => ({ at, what }));
      });

function nearest({ sectors }) {
  const metres = Math.min(...Object.values(sectors).filter((distance) => distance !== null));
  return `the nearest obstacle is ${metres.toFixed(1)} m away`;
}
const aisle = ({ distanceAhead }) =>
  (distanceAhead ?? Number.POSITIVE_INFINITY) > 1.5
    ? "a pallet fits ahead"
    : "no pallet fits ahead";
const health = ({ faults }) => faults.map(({ reason }) => reason).join() || "no faults";

function write({ results, feedback }) {
  const lines = results.findings.map(({ item, from }) => {
    // Its first draft is terse, and it names its sources only when a reviewer asks.
    const sources = feedback ? ` [${from.join(", ")}]` : "";
    return `- At ${item.at}: ${item.what}${sources}`;
  });
  return ["Patrol report", ...lines].join("\n");
}

const verdict = (reasons) => ({ approved: reasons.length === 0, reasons });

const agents = {
  safety: {
    owner: "sam",
    onMessage: answering({
      collect: noticing((seen) => [nearest(seen)]),
      review: ({ results }) =>
        verdict(results.report.includes("[safety") ? [] : ["Say who found what."]),
    }),
  },
  stock: {
    owner: "tia",
    onMessage: answering({
      collect: noticing((seen) => [nearest(seen), aisle(seen)]),
      review: ({ results: { findings, report } }) =>
        verdict(
          findings.flatMap(({ item }) => (report.includes(item.what) ? [] : `Add: ${item.what}`)),
        ),
    }),
  },
  upkeep: {
    owner: "uma",
    onMessage: answering({ collect: noticing((seen) => [health(seen)]), report: write }),
  },
};

const settings = {
  "workflows.patrol.definitionFile": fileURLToPath(new URL("patrol.yaml", import.meta.url)),
};

await onSite({ settings, agents }, async ({ runWorkflow }) => {
  console.log(`\n${await runWorkflow("patrol")}`);
});
