// Two seconds of scans from a base that stands in a round room, for tests of the setup's checks.
import { testScan } from "./base.js";

const ROOM = 3;
const CENTRED = { x: 0, y: 0, yaw: 0, upsideDown: false };

/** `circles` are [x, y, radius] in the base's frame. `isBlank` takes a bearing from the lidar. */
export function scansAmong(circles, habits = {}) {
  const { mount = CENTRED, noise = 0.001, lost = 0, wobble = 0, isBlank = () => false } = habits;
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const rangeAt = (bearing) => {
    if (isBlank(bearing) || random() < lost) return Number.NaN;
    const heading = mount.yaw + (mount.upsideDown ? -bearing : bearing);
    const hits = circles.map(([x, y, radius]) => {
      const distance = Math.hypot(x - mount.x, y - mount.y);
      const off = Math.atan2(y - mount.y, x - mount.x) - heading;
      return distance * Math.cos(off) - Math.sqrt(radius ** 2 - (distance * Math.sin(off)) ** 2);
    });
    return Math.min(ROOM, ...hits.filter((hit) => hit > 0)) + noise * (2 * random() - 1);
  };
  return Array.from({ length: 20 }, (_, index) =>
    testScan(rangeAt, { at: 100 * (index + 1), mount, angleMin: wobble * random() }),
  );
}
