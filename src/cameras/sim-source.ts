import type { CameraConfig } from "../config/sections/cameras.js";
import { readMapFile } from "../drivers/maps/map-file.js";
import { SimCamera } from "../drivers/sim/sim-camera.js";
import type { SimScene } from "../protocol/camera.js";
import { systemClock as clock } from "../protocol/clock.js";
import { encode } from "./encode.js";
import type { Configure, Source } from "./messages.js";

export function openSimSource({ config: { sim, cameras } }: Configure): Source {
  const lens = new SimCamera(sim.worldFile === undefined ? undefined : readMapFile(sim.worldFile));
  return async ({ camera, scene }) => {
    const seen = scene as SimScene;
    const picture = await encode(lens.render(seen), cameras[camera] as CameraConfig);
    return { ...picture, age: clock.monotonic() - seen.at };
  };
}
