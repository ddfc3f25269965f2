// Whether a working depth sensor sees the floor where TF puts it, and enough to let the base move.
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { DepthSensor } from "../safety/depth/depth-sensor.js";
import { COLUMNS, STEP } from "../safety/depth/view.js";

export function checkDepthView(
  { name, settings, latest }: DepthSensor,
  base: BaseProfile,
): Finding[] {
  if (!latest) return [];
  const { origin, height, hits, free } = latest.view;
  const title = `depth sensor ${name}'s`;
  const setting = `base.depthSensors.${name}`;
  const place = `x ${origin.x.toFixed(3)} m, y ${origin.y.toFixed(3)} m, ${height.toFixed(3)} m above the floor`;
  const frame = passed(`${title} frame`, place);
  if (hits.below > hits.floor || (settings.drops && hits.floor === 0)) {
    const detail = `of ${hits.all} points, ${hits.floor} lie on the floor and ${hits.below} below it`;
    const fix =
      "face it to open floor; if it does, correct its tilt and height in TF, or base.frameHeight";
    return [frame, failed(`${title} floor`, detail, fix)];
  }
  if (!settings.required) {
    return [
      frame,
      passed(`${title} view`, "it adds obstacles, and the base may go where it has not looked"),
    ];
  }

  const steps = free.length / COLUMNS;
  const nearest = free.reduce(
    (least, is, index) => (is ? Math.min(least, index % steps) : least),
    steps,
  );
  if (nearest === steps) {
    const detail = `nowhere does it see all heights up to ${settings.maxHeight} m, so it shows no free space`;
    const fix = `face it to open floor; if it does, tilt it, or check maxHeight and noReturn of ${setting}`;
    return [frame, warned(`${title} view`, detail, fix)];
  }
  const detail = `it shows free space from ${(nearest * STEP).toFixed(2)} m on`;
  if ((base.creep?.distance ?? 0) >= nearest * STEP)
    return [frame, passed(`${title} view`, detail)];
  const fix = `allow base.creep for that distance, or with a lidar, set ${setting}.required to false`;
  return [frame, warned(`${title} view`, `${detail}, so the base cannot set off`, fix)];
}
