import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** For `describeWith`. .ci/install/20-ros.sh provides both. */
export const ROS = {
  "a sourced ROS 2": process.env.ROS_DISTRO,
  rclnodejs: existsSync(here("../../../node_modules/rclnodejs/generated")),
};

/** The variables that keep a process's DDS on loopback, in a domain (0 to 101) of the test's own. */
export function rosEnvironment(domain) {
  return {
    ROS_DOMAIN_ID: String(domain),
    RMW_IMPLEMENTATION: "rmw_fastrtps_cpp",
    // Otherwise the middleware would replace the file's transports with its own.
    ROS_AUTOMATIC_DISCOVERY_RANGE: "SYSTEM_DEFAULT",
    FASTDDS_DEFAULT_PROFILES_FILE: here("loopback.xml"),
    ...(["humble", "jazzy"].includes(process.env.ROS_DISTRO) && {
      FASTRTPS_DEFAULT_PROFILES_FILE: here("loopback.xml"),
    }),
  };
}
