import "./map.css";
import { computed } from "@preact/signals";
import { act } from "../api.js";
import { sendTo } from "../goals.js";
import { routes } from "../inbox/routes.js";
import { pushed } from "../state.js";
import { Action, Button, Needs } from "../ui/actions.js";
import { toast } from "../ui/toast.js";
import { degrees, metres } from "../words.js";
import { MapControls } from "./controls.js";
import { MapCanvas } from "./map-canvas.js";
import { picked, pressKeyOnMap, sketch, tapMap, viewport } from "./picking.js";
import type { Scene } from "./scene.js";

const OBSTACLE_RADIUS = 0.25;

const scene = computed<Scene>(() => ({
  site: pushed.site.value,
  robot: pushed.robot.value,
  isStopped: pushed.headline.value?.latched,
  routes: routes.value,
  picked: picked.value,
  sketch: sketch.value,
}));

const poseInWords = computed(() => {
  if (!pushed.robot.value) return "No word from the robot";
  const { pose, speed, localized } = pushed.robot.value;
  const where = `x ${metres(pose.x)}, y ${metres(pose.y)}, ${degrees(pose.yaw)}°`;
  return `${localized ? where : "Not localized"} · ${Math.abs(speed).toFixed(2)} m/s`;
});

function Picked() {
  if (!picked.value || sketch.value) return null;
  const { place, point } = picked.value;
  const [x, y] = point;
  const clear = () => (picked.value = undefined);
  const go = () => {
    clear();
    return sendTo(place === undefined ? { x, y } : { place });
  };
  const drop = async () => {
    clear();
    if (await act("POST", "/obstacles", { x, y, radius: OBSTACLE_RADIUS })) {
      toast("Dropped. It shows where the lidar sees it.");
    }
  };
  return (
    <Needs id="picked" class="box" least="operator" label="Picked on the map">
      <span id="picked-name">{place ?? point.map(metres).join(", ")}</span>
      <Action id="go-here" class="primary" onPress={go}>
        Go here
      </Action>
      {pushed.site.value?.simulated && <Action onPress={drop}>Drop obstacle</Action>}
      <Button label="Clear the pick" onPress={clear}>
        ×
      </Button>
    </Needs>
  );
}

export const LiveMap = () => (
  <section id="map-pane" aria-label="Map">
    <MapCanvas
      id="map"
      label="Live map. Arrow keys pick a point."
      scene={scene}
      viewport={viewport}
      onTap={tapMap}
      onKeyDown={pressKeyOnMap}
    />
    <p id="pose">{poseInWords}</p>
    <MapControls />
    <Picked />
  </section>
);
