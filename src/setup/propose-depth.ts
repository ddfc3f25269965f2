// Finds the depth cameras, 3-D lidars and range sensors of a running robot.
import { DEPTH_IMAGE, POINT_CLOUD, RANGE } from "../drivers/ros2/depth-messages.js";
import { isDepthEncoding } from "../drivers/ros2/depth-rays.js";
import type { Header } from "../drivers/ros2/messages.js";
import type { RosSensors } from "../drivers/ros2/ros-sensors.js";
import { frameOf } from "../drivers/ros2/transforms.js";
import { header } from "../drivers/ros2/wire-types.js";
import type { SpatialMount } from "../protocol/depth.js";
import type { Recording } from "./recording.js";
import { nameAfter, type Sample, type Survey } from "./survey.js";
import { sensorArrivals, timeoutOf } from "./timing.js";

/** Other image topics are not even sampled, since that makes a driver start sending them. */
const DEPTH_NAME = /depth|stereo/i;
/** Metres. Two topics whose frames are nearer than this come from one camera. */
const SAME_DEVICE = 0.06;
/** The robot's height is guessed as this many metres above its highest sensor. */
const HEADROOM = 0.1;
const LEAST_HEIGHT = 0.3;
/** A range sensor whose axis falls more steeply than 30° looks for the floor. */
const STEEP = -0.5;

type Kind = "image" | "points" | "range";

interface Found {
  kind: Kind;
  name: string;
  sample: Sample<{ header: Header; encoding?: string }>;
  mount: SpatialMount;
}

export interface Draft {
  set(path: string, value: unknown): void;
  notes: string[];
}

export class DepthProposal {
  private readonly samples: [Kind, Found["sample"]][];
  private found: Found[] = [];
  private frameHeight = 0;

  /** It keeps only the start of each message, since a cloud has megabytes. */
  constructor(
    survey: Survey,
    private readonly draft: Draft,
  ) {
    const sampled = (kind: Kind, name: string, topics: string[]) =>
      topics.map((topic): [Kind, Found["sample"]] => [
        kind,
        survey.sample<Found["sample"]["messages"][number]>(
          {
            name,
            read(wire) {
              if (kind !== "image") return { header: header(wire) };
              const image = DEPTH_IMAGE.read(wire);
              return { header: image.header, encoding: image.encoding };
            },
          },
          topic,
        ),
      ]);
    const images = survey.topicsOf([DEPTH_IMAGE.name]).filter((topic) => DEPTH_NAME.test(topic));
    // An image comes before a cloud of the same camera, being a tenth of its size.
    this.samples = [
      ...sampled("image", DEPTH_IMAGE.name, images),
      ...sampled("points", POINT_CLOUD.name, survey.topicsOf([POINT_CLOUD.name])),
      ...sampled("range", RANGE.name, survey.topicsOf([RANGE.name])),
    ];
  }

  /** Something on the graph may be a depth sensor. */
  get hasCandidates(): boolean {
    return this.samples.some(([kind]) => kind !== "range");
  }

  get hasDepth(): boolean {
    return this.found.some(({ kind }) => kind !== "range");
  }

  /** Picks one topic for each device, once the survey has listened. Returns whether there is any. */
  choose(sensors: RosSensors, baseFrame: string): boolean {
    for (const [kind, sample] of this.samples) {
      const [message] = sample.messages;
      if (message?.encoding !== undefined && !isDepthEncoding(message.encoding)) continue;
      const mount = message
        ? this.mountOf(kind, message.header, sensors, baseFrame)
        : "it is silent";
      if (typeof mount === "string") this.draft.notes.push(`${sample.topic} is left out: ${mount}`);
      else this.found.push({ kind, name: nameAfter(sample.topic), sample, mount });
    }
    this.frameHeight = Math.max(0, -(sensors.fixedOnBase("base_footprint")?.translation.z ?? 0));
    return this.found.length > 0;
  }

  /** Writes the settings. With a `recording` made by those of an earlier call, it refines them. */
  write(hasLidar: boolean, recording?: Recording): void {
    const { draft, found, frameHeight } = this;
    const readings = recording?.readings ?? [];
    const top = frameHeight + Math.max(...found.map(({ mount }) => mount.position[2]));
    const maxHeight = Math.max(LEAST_HEIGHT, Math.ceil(100 * (top + HEADROOM)) / 100);
    if (frameHeight > 0) draft.set("base.frameHeight", Math.round(frameHeight * 1000) / 1000);
    for (const { kind, name, sample, mount } of found) {
      const arrivals = sensorArrivals(readings, kind === "range" ? "range" : "depth", name);
      const timeout = timeoutOf(sample, arrivals);
      if (kind === "range") {
        draft.set(`base.rangeSensors.${name}`, { drops: mount.axes[0][2] < STEEP, timeout });
        draft.set(`ros.ranges.${name}`, sample.topic);
        continue;
      }
      const view = readings.findLast(({ depth }) => depth?.sensor === name)?.depth?.view;
      const drops = view?.facesFloor ?? true;
      draft.set(`base.depthSensors.${name}`, { maxHeight, drops, required: !hasLidar, timeout });
      draft.set(`ros.depth.${name}`, { [kind]: sample.topic });
    }
    if (!recording || !this.hasDepth) return;
    draft.notes.push(
      `a depth sensor's maxHeight of ${maxHeight} m is a guess: set it a little above the robot's height`,
    );
    if (!hasLidar) return;
    draft.notes.push(
      "depth sensors only add obstacles: set required to true, and allow base.creep, to keep the robot to what they have seen",
    );
  }

  /** The mount, or why the topic is left out. */
  private mountOf(kind: Kind, { frame_id }: Header, sensors: RosSensors, baseFrame: string) {
    const frame = frameOf(frame_id);
    if (frame === baseFrame || sensors.movesOnBase(frame)) {
      return `its frame, "${frame}", is not that of a sensor which is fixed on the base`;
    }
    const mount = sensors.mounts.spatial(frame, baseFrame);
    if (typeof mount === "string" || kind === "range") return mount;
    const gapTo = ({ position }: SpatialMount) =>
      Math.hypot(...position.map((value, axis) => value - (mount.position[axis] as number)));
    const twin = this.found.find((one) => gapTo(one.mount) < SAME_DEVICE);
    return twin ? `it repeats ${twin.sample.topic}` : mount;
  }
}
