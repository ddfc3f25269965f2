import { type Signal, useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { Velocity } from "../../src/geometry/velocity.js";
import type { Replay } from "../../src/protocol/replay.js";
import { call, reasonOf } from "../api.js";
import { MapCanvas } from "../map/map-canvas.js";
import type { Scene } from "../map/scene.js";
import { Viewport } from "../map/viewport.js";
import { panel, pushed } from "../state.js";
import { Button } from "../ui/actions.js";
import { Tag } from "../ui/rows.js";
import { degrees, sentence, timeOf } from "../words.js";
import { momentOf } from "./moment.js";
import { openReplay } from "./replay-links.js";

/** Pixels a metre, at which the gap between the robot and an obstacle can be seen. */
const SCALE = 70;

type Props = { replay: Replay; time: Signal<number> };

/** Runs `time` at the speed of life while the returned signal is true. */
function usePlayback({ replay: { seconds }, time }: Props): Signal<boolean> {
  const isPlaying = useSignal(false);
  useSignalEffect(() => {
    if (!isPlaying.value || panel.value !== "history") return;
    if (time.peek() >= seconds) time.value = 0;
    let last = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const now = performance.now();
      time.value = Math.min(seconds, time.peek() + (now - last) / 1000);
      last = now;
      if (time.peek() < seconds) frame = requestAnimationFrame(advance);
      else isPlaying.value = false;
    });
    return () => cancelAnimationFrame(frame);
  });
  return isPlaying;
}

function Controls({ replay, time }: Props) {
  const { seconds, incidents } = replay;
  const isPlaying = usePlayback({ replay, time });
  const position = `${time.value.toFixed(1)} s`;
  return (
    <div class="row">
      <Button id="replay-play" class="primary" onPress={() => (isPlaying.value = !isPlaying.value)}>
        {isPlaying.value ? "Pause" : "Play"}
      </Button>
      <div id="replay-track">
        <div aria-hidden="true">
          {incidents.map(({ t }) => (
            <span style={{ left: `${(100 * t) / seconds}%` }} />
          ))}
        </div>
        <input
          type="range"
          aria-label="Time in the replay"
          aria-valuetext={position}
          max={Math.ceil(seconds * 20) / 20}
          step={0.05}
          value={time.value}
          onInput={({ currentTarget }) => {
            isPlaying.value = false;
            time.value = currentTarget.valueAsNumber;
          }}
        />
      </div>
      <span id="replay-time" class="muted">
        {position}
      </span>
    </div>
  );
}

function Readings({ replay, time }: Props) {
  const { command, measured, reason } = momentOf(replay, time.value);
  const slides = useMemo(
    () => replay.commands.some(({ commanded }) => commanded.y !== 0),
    [replay],
  );
  const speed = (value: number) => `${(Math.round(value * 100) / 100 + 0).toFixed(2)} m/s`;
  const row = (name: string, velocity: Velocity | undefined) => (
    <tr>
      <th scope="row">{name}</th>
      <td>{velocity ? speed(velocity.x) : "none"}</td>
      {slides && <td>{velocity ? speed(velocity.y) : "none"}</td>}
      <td>{velocity ? `${degrees(velocity.yaw)}°/s` : "none"}</td>
    </tr>
  );
  const calm = command ? "The guard is not holding it." : "No step is driving the base.";
  return (
    <>
      <table id="replay-velocities">
        <thead>
          <tr>
            <th scope="col">Velocity</th>
            <th scope="col">Forwards</th>
            {slides && <th scope="col">Left</th>}
            <th scope="col">Turn</th>
          </tr>
        </thead>
        <tbody>
          {row("Commanded", command?.commanded)}
          {row("Allowed", command?.allowed)}
          {row("Measured", measured)}
        </tbody>
      </table>
      <p id="replay-reason" data-tone={reason && "warn"}>
        {reason ? sentence(reason) : calm}
      </p>
    </>
  );
}

function Player({ replay }: { replay: Replay }) {
  const { id, kind, incidents, footprint, zones } = replay;
  const gravest = incidents.find((one) => one.kind === kind)?.t ?? 0;
  const time = useSignal(gravest);
  const viewport = useMemo(() => {
    const view = Object.assign(new Viewport(), { scale: SCALE });
    view.follow();
    return view;
  }, []);
  const scene = useComputed<Scene>(() => ({
    site: { places: pushed.site.value?.places ?? {}, zones, footprint },
    robot: momentOf(replay, time.value).robot,
  }));
  return (
    <>
      <div id="replay-map-pane">
        <MapCanvas
          id="replay-map"
          label="The replay on the map"
          scene={scene}
          viewport={viewport}
        />
        <h2>
          Replay of a {kind}, {timeOf(Date.parse(replay.at) + gravest * 1000)}
        </h2>
      </div>
      <Controls replay={replay} time={time} />
      <Readings replay={replay} time={time} />
      <ol id="replay-incidents" class="rows">
        {incidents.map(({ t, kind, reason }) => (
          <li>
            <Tag tone={kind === "block" ? "warn" : "bad"}>{kind}</Tag>
            <div>{reason}</div>
            <Button
              class="quiet"
              label={`Go to ${t.toFixed(1)} s`}
              onPress={() => (time.value = t)}
            >
              {t.toFixed(1)} s
            </Button>
          </li>
        ))}
      </ol>
      <a href={`api/replays/${id}/mcap`} download>
        Download as MCAP, for Foxglove
      </a>
    </>
  );
}

/** It has a map of its own, so that a replay is never taken for the live robot. */
export function ReplayPlayer({ id }: { id: string }) {
  const loaded = useSignal<Replay | string>("Loading…");
  useEffect(() => {
    call<Replay>("GET", `/replays/${id}`).then(
      (replay) => (loaded.value = replay),
      (error) => (loaded.value = reasonOf(error)),
    );
  }, [id]);
  const { value } = loaded;
  return (
    <div id="replay">
      <Button class="quiet" onPress={() => (openReplay.value = undefined)}>
        ← History
      </Button>
      {typeof value === "string" ? <p class="empty">{value}</p> : <Player replay={value} />}
    </div>
  );
}
