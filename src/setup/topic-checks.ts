import type { RosConfig } from "../config/sections/robot.js";
import type { Endpoint } from "../drivers/ros2/rcl.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { asWarning, orUse } from "./finding.js";
import { isForeign, nodeNames, type Survey, VELOCITIES } from "./survey.js";

const RELIABLE = 1;
const TRANSIENT_LOCAL = 1;
/** Joystick and teleop nodes, which may publish velocities beside the gateway. */
const BY_HAND = /joy|teleop/;

const isLatched = ({ qos_profile: { reliability, durability } }: Endpoint) =>
  reliability === RELIABLE && durability === TRANSIENT_LOCAL;

/** A topic that the gateway reads, and the setting that names it. */
export interface Input {
  name: string;
  setting: string;
  topic: string;
  type: string;
  latched?: boolean;
}

/** Whether something publishes it, as the right type and with a QoS that the gateway can hear. */
export function checkPublished(survey: Survey, input: Input): Finding {
  const { name, setting, type, latched } = input;
  const topic = survey.ros.node.resolveTopicName(input.topic);
  const all = survey.publishers(topic);
  const fitting = all.filter(({ topic_type }) => topic_type === type);
  if (fitting.length === 0) {
    const instead = orUse(setting, survey.topicsOf([type]));
    return all[0]
      ? failed(name, `${topic} is ${all[0].topic_type}, not ${type}`, `convert it, ${instead}`)
      : failed(name, `nothing publishes ${topic}`, `start its driver, ${instead}`);
  }
  if (latched && !fitting.some(isLatched)) {
    const detail = `${topic} is not latched, so the QoS does not match`;
    return failed(
      name,
      detail,
      `make ${nodeNames(fitting)} publish it reliable and transient local`,
    );
  }
  const qos = fitting[0]?.qos_profile.reliability === RELIABLE ? "reliable" : "best effort";
  return passed(name, `${topic} from ${nodeNames(fitting)}, ${qos}`);
}

export function checkVelocity(survey: Survey, { cmdVel, cmdVelType }: RosConfig): Finding {
  const name = "velocity topic";
  const topic = survey.ros.node.resolveTopicName(cmdVel);
  const all = survey.subscribers(topic);
  const types = [...new Set(all.map(({ topic_type }) => topic_type))];
  const wanted = cmdVelType === "auto" ? VELOCITIES : [`geometry_msgs/msg/${cmdVelType}`];
  const fitting = types.filter((type) => wanted.includes(type));
  const detail = `${nodeNames(all)} takes ${types.join(" and ")} on ${topic}`;
  if (all.length === 0) {
    const instead = orUse("ros.cmdVel", survey.topicsOf(VELOCITIES, "subscribers"));
    return failed(name, `nothing subscribes to ${topic}`, `start the base's driver, ${instead}`);
  }
  if (fitting.length !== 1) {
    return failed(name, detail, "set ros.cmdVelType to the base's type: Twist or TwistStamped");
  }
  if (all.every(({ qos_profile }) => qos_profile.durability === TRANSIENT_LOCAL)) {
    return failed(name, `${detail}, but only latched`, "give that subscription a volatile QoS");
  }
  return passed(name, detail);
}

export function checkBypass(survey: Survey, { cmdVel, nav2 }: RosConfig): Finding {
  const name = "other velocity publishers";
  const topic = survey.ros.node.resolveTopicName(cmdVel);
  const others = survey.publishers(topic).filter(isForeign);
  if (others.length === 0) return passed(name, `none on ${topic}`);
  const finding = failed(
    name,
    `${nodeNames(others)} can publish on ${topic}, which bypasses the guard`,
    `remap Nav2's cmd_vel to ${nav2?.cmdVel ?? "nav2_cmd_vel"}, as nav2.launch.py does; stop any other, or give it a twist_mux input of its own`,
  );
  return others.every(({ node_name }) => BY_HAND.test(node_name)) ? asWarning(finding) : finding;
}

export function checkAction(survey: Survey, input: Input): Finding {
  const { name, setting, type } = input;
  const action = survey.ros.node.resolveTopicName(input.topic);
  const served = survey.actionsOf(type);
  if (served.includes(action)) return passed(name, `${action} is served`);
  const fix = `start its server, ${orUse(setting, served)}`;
  return failed(name, `nothing serves ${action} as ${type}`, fix);
}
