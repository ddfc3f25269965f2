import type { KeyPath } from "../../config/yaml-file.js";
import { ENDS, type Stage } from "./definition.js";

export type Fault = [where: KeyPath, cause: string];

/** Every way out of a stage, with the key that declares it. */
function exitsOf({ next, onFailure, onReject, routes }: Stage): [to: string, key: KeyPath][] {
  return [
    [next, ["next"]],
    [onFailure, ["onFailure"]],
    [onReject ?? "failed", ["onReject"]],
    ...routes.map(({ to }, index): [string, KeyPath] => [to, ["routes", index, "to"]]),
  ];
}

/** Routes to nowhere, stages that no route reaches, and cycles that nothing bounds. */
export function graphFaults(stages: Map<string, Stage>): Fault[] {
  const all = [...stages.values()];
  const lost = all.flatMap((stage) =>
    exitsOf(stage)
      .filter(([to]) => !stages.has(to) && !ENDS.includes(to))
      .map(([to, key]): Fault => [["stages", stage.name, ...key], `there is no stage "${to}"`]),
  );
  if (lost.length > 0) return lost;

  const after = (stage: Stage) => exitsOf(stage).flatMap(([to]) => stages.get(to) ?? []);
  const reached = new Set(all.slice(0, 1));
  for (const stage of reached) for (const next of after(stage)) reached.add(next);
  const faults = all
    .filter((stage) => !reached.has(stage))
    .map(({ name }): Fault => [["stages", name], "no route leads to this stage"]);

  const cleared = new Set<Stage>();
  const visit = (stage: Stage, trail: Stage[]): void => {
    if (stage.maxVisits !== undefined || cleared.has(stage)) return;
    if (trail.includes(stage)) {
      const cycle = [...trail.slice(trail.indexOf(stage)), stage].map(({ name }) => name);
      const cause = `the cycle ${cycle.join(" → ")} has no bound; give one of its stages maxVisits`;
      faults.push([["stages", stage.name], cause]);
      return;
    }
    for (const next of new Set(after(stage))) visit(next, [...trail, stage]);
    cleared.add(stage);
  };
  for (const stage of all) visit(stage, []);
  return faults;
}
