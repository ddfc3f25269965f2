import type { RosConfig } from "../config/sections/robot.js";
import type { Endpoint } from "../drivers/ros2/rcl.js";
import { MOST_AHEAD_MS } from "../drivers/ros2/stamps.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { asWarning, orUse } from "./finding.js";
import { isForeign, medianOf, nodeNames, type Sample, type Survey, VELOCITIES } from "./survey.js";

const RELIABLE = 1;
const TRANSIENT_LOCAL = 1;
/** People who drive by hand may share the base. */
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

export interface Stream extends Pick<Input, "name" | "setting"> {
  sample: Sample;
  /** After how many seconds it is stale, and the setting that says so. */
  timeout: [seconds: number, setting: string];
  /** Its age counts from its stamp, and not from its arrival. */
  stamped?: boolean;
}

/** Also whether it comes often enough, and young enough, for its timeout. */
export function checkStream(survey: Survey, stream: Stream): Finding {
  const { name, sample, stamped } = stream;
  const { topic, gaps, ages } = sample;
  const [timeout, timeoutSetting] = stream.timeout;
  const published = checkPublished(survey, { ...stream, ...sample });
  if (!published.ok) return published;
  const period = medianOf(gaps);
  if (period === undefined) {
    const fix = "check that its driver has data, and that no firewall drops DDS's UDP packets";
    return failed(name, `${topic} has a publisher, but sends next to nothing`, fix);
  }
  const age = stamped ? (medianOf(ages) ?? 0) : 0;
  if (stamped && survey.useSimTime && !survey.hearsClock) {
    const fix = "start or unpause the simulator, or set ros.useSimTime to false";
    return failed(name, "ros.useSimTime is on, but /clock is silent", fix);
  }
  if (age > Math.max(1, timeout) || age < -MOST_AHEAD_MS / 1000) {
    const fix = survey.hearsClock
      ? "give ros.useSimTime and the driver's use_sim_time the same value"
      : "synchronise the robot's clock and this box's with chrony";
    const way = age > 0 ? "behind" : "ahead of";
    return failed(name, `${topic} is stamped ${Math.abs(age).toFixed(1)} s ${way} this box`, fix);
  }
  const rate = `${(1 / period).toFixed(1)} Hz`;
  const oldest = period + Math.max(0, age);
  if (oldest < timeout) return passed(name, `${published.detail}, ${rate}`);
  return failed(
    name,
    `at ${rate}, ${topic} gets ${oldest.toFixed(2)} s old, past its timeout of ${timeout} s`,
    `publish it faster, or raise ${timeoutSetting} to ${(oldest * 1.5).toFixed(2)}`,
  );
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
