import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "./debian-box.js";

/** Where this machine's ROS appears in a DebianBox. */
export const ROS_INSIDE = "/srv/ros";
const EXTRAS = "/srv/ros-extras";

/** The start of a command line for a shell in `box` that has sourced ROS, and has `variables`. */
export async function rosShell(box, variables) {
  const { AMENT_PREFIX_PATH: prefix, LD_LIBRARY_PATH, ROS_DISTRO } = process.env;
  function copyIn(file) {
    mkdirSync(join(box.root, EXTRAS), { recursive: true });
    copyFileSync(file, join(box.root, EXTRAS, basename(file)));
    return join(EXTRAS, basename(file));
  }
  // The system libraries that a real ROS's packages would have brought with them.
  const needed = await run("ldd", join(prefix, "lib/libstd_msgs__rosidl_generator_py.so"));
  for (const [, file] of needed.matchAll(/=> (\/(?:usr\/)?lib\S+)/g)) {
    if (!existsSync(join(box.root, file))) copyIn(file);
  }
  const all = {
    ROS_DISTRO,
    AMENT_PREFIX_PATH: ROS_INSIDE,
    LD_LIBRARY_PATH: `${LD_LIBRARY_PATH.replaceAll(prefix, ROS_INSIDE)}:${EXTRAS}`,
    ...variables,
  };
  const inside = (name, value) => (name.endsWith("_FILE") ? copyIn(value) : value);
  return ["env", ...Object.entries(all).map(([name, value]) => `${name}=${inside(name, value)}`)];
}

/** The rclpy robot with DDS as it comes, in a network that has only loopback. `enter` joins it. */
export async function robotInOwnNetwork() {
  const script = `ip link set lo up multicast on; ip route add 224.0.0.0/4 dev lo
    exec python3 test/support/ros/robot.py {}`;
  const robot = spawn("unshare", ["--net", "sh", "-ec", script], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(robot, "exit");
  await Promise.race([once(robot.stdout, "data"), exited]);
  return {
    enter: ["nsenter", `--target=${robot.pid}`, "--net"],
    // It ends with its input.
    stop: () => robot.stdin.end() && exited,
  };
}
