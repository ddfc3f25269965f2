import type { Config } from "../config/schema.js";
import { JOINT_STATE } from "../drivers/devices/joint-states.js";
import { TRAJECTORY_ACTION } from "../drivers/devices/ros-arm.js";
import { HIDDEN_GRAPH_FIX, hiddenGraphCause } from "../drivers/ros2/discovery.js";
import { systemClock } from "../protocol/clock.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { problemOf } from "../protocol/problem.js";
import { watchArm } from "./arm-checks.js";
import { BaseChecks } from "./base-checks.js";
import { checkKind, cluesOf } from "./base-kind.js";
import { watchCameras } from "./camera-checks.js";
import { checkNav2 } from "./nav2-checks.js";
import { Recording } from "./recording.js";
import { attempt, BATTERY, MAP, NAVIGATE, ODOMETRY, SCAN, Survey, VELOCITIES } from "./survey.js";
import { checkTools } from "./tool-checks.js";
import { checkBypass, checkVelocity } from "./topic-checks.js";

const ENVIRONMENT = "ROS environment";
const BINDINGS = "ROS message bindings";
const REGENERATE = `source ROS 2 and your overlay, then run "npx generate-ros-messages" in Interlock's folder, or build the .deb again`;

/** Whether the ROS graph has what the config expects. It publishes nothing, and never throws. */
export async function checkRos(config: Config, rosArguments: string[]): Promise<Finding[]> {
  const { urdfFile, ros } = config;
  let survey: Survey;
  try {
    survey = await Survey.open({ rosArguments, useSimTime: ros.useSimTime, urdfFile });
  } catch (error) {
    const fix = "source /opt/ros/DISTRO/setup.bash, and install Interlock from a shell that has it";
    return [failed(ENVIRONMENT, problemOf(error).reason, fix)];
  }
  try {
    const bindings = checkBindings(survey, config);
    if (!bindings.ok) return [bindings];
    const recording = new Recording(survey, config);
    const checkArm = watchArm(survey, config, recording.sensors);
    const checkCameras = watchCameras(survey, config);
    await survey.listen();
    const endedAt = systemClock.monotonic();
    const arm = checkArm();
    return [
      ...[checkEnvironment(survey), bindings],
      ...[checkVelocity(survey, ros), checkBypass(survey, ros)],
      ...new BaseChecks(survey, config, recording, endedAt).all(),
      checkKind(config.base, cluesOf(survey, recording.sensors.frames?.base, recording.readings)),
      ...arm,
      ...(await checkNav2(survey, ros.nav2)),
      ...checkTools(survey, config),
      ...(await checkCameras()),
    ];
  } catch (error) {
    return [failed("ROS graph", problemOf(error).reason, "correct it, and run this again")];
  } finally {
    survey.ros.close();
  }
}

function checkEnvironment({ otherNodes: others }: Survey): Finding {
  const { ROS_DISTRO, ROS_DOMAIN_ID, RMW_IMPLEMENTATION, ROS_DISCOVERY_SERVER } = process.env;
  const server = ROS_DISCOVERY_SERVER ? `, Discovery Server ${ROS_DISCOVERY_SERVER}` : "";
  const where = `${ROS_DISTRO}, domain ${ROS_DOMAIN_ID || 0}, ${RMW_IMPLEMENTATION || "the default middleware"}${server}`;
  const hidden = hiddenGraphCause();
  if (hidden) return failed(ENVIRONMENT, `${where}: ${hidden}`, HIDDEN_GRAPH_FIX);
  if (others.length > 0) return passed(ENVIRONMENT, `${where}: ${others.length} other nodes`);
  const fix = server
    ? "start the robot and its Discovery Server, and check that server's address and position in the list"
    : "start the robot, and give this shell its ROS_DOMAIN_ID, RMW_IMPLEMENTATION and any ROS_DISCOVERY_SERVER";
  return failed(ENVIRONMENT, `${where}: no other node is there`, fix);
}

function checkBindings(survey: Survey, { ros, arm }: Config): Finding {
  const types = [
    ...[SCAN, ODOMETRY, BATTERY, MAP, ...VELOCITIES],
    ...[
      "diagnostic_msgs/msg/DiagnosticArray",
      "std_srvs/srv/Trigger",
      "action_msgs/srv/CancelGoal",
    ],
    ...Object.values(ros.hazards).map(({ type }) => type),
    ...(ros.nav2 ? [NAVIGATE] : []),
    ...(arm ? [JOINT_STATE, TRAJECTORY_ACTION] : []),
  ];
  const missing = [...new Set(types)].filter((t) => attempt(() => survey.ros.requireType(t)).cause);
  if (missing.length === 0) return passed(BINDINGS, "all that the config needs are there");
  return failed(
    BINDINGS,
    `missing: ${missing.join(", ")}`,
    `install their packages, ${REGENERATE}`,
  );
}
