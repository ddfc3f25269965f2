import { type Pose, wrapAngle } from "../../geometry/pose.js";
import type { Clock } from "../../protocol/clock.js";
import type { Robot } from "../../protocol/robot.js";

/** How long poses are kept, which is far longer than a camera or a detector lags. */
const KEPT_MS = 5000;

interface Located {
  pose: Pose;
  localized: boolean;
}

/** Where the robot has lately been, since a picture arrives some time after it was taken. */
export class PoseHistory {
  private readonly samples: (Located & { at: number })[] = [];

  constructor(
    robot: Pick<Robot, "on" | "state">,
    private readonly clock: Clock,
  ) {
    robot.on("state", () => this.note(robot.state));
  }

  /** As it was `age` milliseconds ago; undefined while the motion process is down. */
  before(age: number): Located | undefined {
    const at = this.clock.monotonic() - age;
    const index = this.samples.findLastIndex((sample) => sample.at <= at);
    const [earlier, later] = [this.samples[index], this.samples[index + 1]];
    // A map pose and an odometry pose are in different frames, so they cannot be interpolated.
    if (!earlier || earlier.localized !== later?.localized) return earlier ?? later;
    const share = (at - earlier.at) / (later.at - earlier.at);
    const [from, to] = [earlier.pose, later.pose];
    const pose = {
      x: from.x + share * (to.x - from.x),
      y: from.y + share * (to.y - from.y),
      yaw: wrapAngle(from.yaw + share * wrapAngle(to.yaw - from.yaw)),
    };
    return { pose, localized: earlier.localized };
  }

  private note(state: Located | undefined): void {
    const { samples } = this;
    const at = this.clock.monotonic();
    if (state) samples.push({ at, pose: state.pose, localized: state.localized });
    else samples.length = 0;
    while ((samples[0]?.at ?? at) < at - KEPT_MS) samples.shift();
  }
}
