import { wrapAngle } from "../../geometry/pose.js";
import { type Call, ToolFailure } from "../../missions/execute.js";
import type { Observation } from "../../protocol/robot.js";
import type { PlanningContext } from "./planning-context.js";

/** Seconds that a motion is taken to last, so that a loop on the clock ends. */
const MOTION_SECONDS = 20;
const UNOBSERVED: Omit<Observation, "sectors"> = {
  ...{ pose: { x: 0, y: 0, yaw: 0 }, localized: true, distanceAhead: null, battery: 1 },
  ...{ joints: null, moving: false, stopped: false, faults: [] },
};

const CLOCK = { iso: "1970-01-01T12:00:00.000Z", hour: 12, minute: 0, weekday: "Thursday" };

/** How a dry run's world differs from the present one. */
export interface Circumstances {
  observation?: Partial<Observation>;
  /** Places that cannot be reached. */
  blocked?: string[];
}

/** Stands in for the robot in a dry run. Motions succeed, and readings follow from them. */
export class World {
  /** It has made up a result, so what the mission does next says little. */
  hasGuessed = false;
  private readonly state: Omit<Observation, "sectors">;
  private seconds = 0;

  constructor(
    private readonly context: PlanningContext,
    private readonly circumstances: Circumstances = {},
  ) {
    this.state = { ...UNOBSERVED, ...context.observation, ...circumstances.observation };
  }

  answer({ tool, args }: Call): unknown {
    const { state } = this;
    const { pose } = state;
    const { places } = this.context;
    const away = (name: string) =>
      Math.hypot((places[name]?.x ?? 0) - pose.x, (places[name]?.y ?? 0) - pose.y);
    switch (tool) {
      case "go_to": {
        if (this.circumstances.blocked?.includes(`${args.place}`)) {
          throw new ToolFailure("blocked", `no way leads to ${args.place}`);
        }
        const { x, y, yaw = pose.yaw } = places[`${args.place}`] ?? { ...pose, ...args };
        return this.move({ x, y, yaw });
      }
      case "drive": {
        const distance = Number(args.distance);
        if (state.distanceAhead !== null) state.distanceAhead -= distance;
        const [x, y] = [
          pose.x + distance * Math.cos(pose.yaw),
          pose.y + distance * Math.sin(pose.yaw),
        ];
        return this.move({ ...pose, x, y });
      }
      case "turn":
        return this.move({ ...pose, yaw: wrapAngle(pose.yaw + Number(args.angle)) });
      case "face":
      case "tell":
        return undefined;
      case "wait":
        this.seconds += Number(args.seconds);
        return undefined;
      case "places":
        return Object.keys(places);
      case "nearest": {
        const names = (args.places as string[] | undefined) ?? Object.keys(places);
        return names.toSorted((a, b) => away(a) - away(b))[0];
      }
    }
    this.hasGuessed = true;
    if (tool === "observe") return { ...state };
    if (tool === "now") return { ...CLOCK, seconds: this.seconds++ };
    return tool === "ask" ? ((args.choices as string[] | undefined)?.[0] ?? "") : {};
  }

  private move(pose: Observation["pose"]): undefined {
    this.state.pose = pose;
    this.seconds += MOTION_SECONDS;
  }
}
