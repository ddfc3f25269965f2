import { useSignal } from "@preact/signals";
import type { Point } from "../../../src/geometry/pose.js";
import { picked } from "../../map/picking.js";
import type { Entry } from "../../map/search.js";
import { pushed } from "../../state.js";
import { Button } from "../../ui/actions.js";
import { degrees, metres } from "../../words.js";
import { Editor, useSketch } from "./editor.js";

export function PlaceEditor({ was, close }: { was?: Entry & { kind: "places" }; close(): void }) {
  const point = useSignal<Point | undefined>(
    was ? [was.value.x, was.value.y] : picked.peek()?.point,
  );
  const yaw = useSignal(was?.value.yaw);
  // The field keeps what was typed, which may not be a number yet.
  const facing = useSignal(yaw.value === undefined ? "" : String(degrees(yaw.value)));
  useSketch(() => ({
    corners: point.value ? [point.value] : [],
    yaw: yaw.value,
    tap: (to) => (point.value = to),
  }));
  const takeRobotPose = () => {
    const { pose, localized } = pushed.robot.value ?? {};
    if (!pose || !localized) return;
    point.value = [pose.x, pose.y];
    yaw.value = pose.yaw;
    facing.value = String(degrees(pose.yaw));
  };
  const type = (text: string) => {
    facing.value = text;
    yaw.value = text === "" ? undefined : (Number(text) * Math.PI) / 180;
  };
  const valueFrom = () =>
    point.value
      ? { x: point.value[0], y: point.value[1], yaw: yaw.value }
      : "Tap the map where the place is.";
  const tools = (
    <div class="row">
      <p id="sketch-hint" role="status">
        {point.value
          ? `At ${point.value.map(metres).join(", ")}. Tap the map to move it.`
          : "Tap the map where it is."}
      </p>
      <Button class="quiet" onPress={takeRobotPose}>
        Where the robot is
      </Button>
    </div>
  );
  return (
    <Editor kind="places" was={was} valueFrom={valueFrom} close={close} tools={tools}>
      <label class="narrow">
        Facing, in °
        <input
          type="number"
          min={-360}
          max={360}
          step="any"
          placeholder="Any way"
          value={facing.value}
          onInput={(event) => type(event.currentTarget.value)}
        />
      </label>
    </Editor>
  );
}
