import type { Config } from "../config/schema.js";
import type { ArmConfig } from "../config/sections/devices.js";
import { freshPosition } from "../drivers/devices/arm.js";
import { JOINT_STATE, JointStates } from "../drivers/devices/joint-states.js";
import { TRAJECTORY_ACTION } from "../drivers/devices/ros-arm.js";
import { rosStowCheck } from "../drivers/devices/ros-peripherals.js";
import type { StowCheck } from "../drivers/devices/stow-check.js";
import type { RosSensors } from "../drivers/ros2/ros-sensors.js";
import { armLimitsOf } from "../drivers/urdf/arm-limits.js";
import { systemClock } from "../protocol/clock.js";
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import { ArmController } from "./arm-controllers.js";
import { orUse, tried } from "./finding.js";
import { LOOK_MS, TroubleLog } from "./replay.js";
import type { Survey } from "./survey.js";
import { checkAction, checkPublished } from "./topic-checks.js";

const STOWED = "arm within the footprint";

/**
 * Subscribes to the arm's topics. Call the returned function for the findings once the survey has
 * listened.
 */
export function watchArm(survey: Survey, config: Config, sensors: RosSensors): () => Finding[] {
  const { arm } = config;
  if (!arm) return () => [];
  const { ros, description } = survey;
  const states = new JointStates(ros, arm, systemClock);
  const stow = rosStowCheck({ arm, base: config.base }, states, description, sensors, systemClock);
  const controller = new ArmController(survey, arm.action);
  const log = new TroubleLog();
  const look = () => {
    const oldest = systemClock.monotonic() - arm.timeout * 1000;
    const stale = arm.joints.filter((joint) => freshPosition(states, joint, oldest) === undefined);
    const hasArrived = arm.joints.every((joint) => states.read(joint));
    log.note(stale.length > 0 ? stale.join(", ") : undefined, hasArrived);
  };
  const looking = setInterval(look, LOOK_MS).unref();
  return () => {
    clearInterval(looking);
    // Check this first, while the joint states are still fresh. Querying the graph takes time.
    const stowed = checkStowed(stow, arm);
    const basics = [
      checkJointStates(survey, arm, states.names, log.lasting),
      tried("arm's limits", "correct `arm` or the URDF, or name the URDF with urdfFile", () => {
        const urdf = description.urdf();
        return `${Object.keys(armLimitsOf(urdf, arm)).length} joints, from ${urdf.source}`;
      }),
    ];
    const canPlace = basics.every(({ ok }) => ok) && sensors.frames;
    return [...basics, ...(canPlace ? [stowed] : []), checkController(survey, arm, controller)];
  };
}

function checkController(survey: Survey, arm: ArmConfig, controller: ArmController): Finding {
  const [name, setting] = ["arm's controller", "arm.action"];
  const served = checkAction(survey, { name, setting, topic: arm.action, type: TRAJECTORY_ACTION });
  if (!served.ok) return served;
  const action = survey.ros.node.resolveTopicName(arm.action);
  if (controller.isInactive) {
    const others = survey.actionsOf(TRAJECTORY_ACTION).filter((other) => other !== action);
    const fix = `activate it, ${orUse(setting, others)}`;
    return failed(name, `the controller of ${action} is inactive, so it rejects every goal`, fix);
  }
  const { joints = arm.joints } = controller;
  const strangers = arm.joints.filter((joint) => !joints.includes(joint));
  const fix = `set arm.joints to ${joints.join(", ")}`;
  if (strangers[0]) return failed(name, `${action} does not drive ${strangers.join(", ")}`, fix);
  if (joints.length === arm.joints.length) return served;
  return warned(name, `${action} drives more joints, and by default rejects a goal for some`, fix);
}

function checkJointStates(survey: Survey, arm: ArmConfig, heard: string[], stale?: string) {
  const name = "arm's joint states";
  const topic = survey.ros.node.resolveTopicName(arm.jointStates);
  const input = { name, setting: "arm.jointStates", topic, type: JOINT_STATE };
  const published = checkPublished(survey, input);
  if (!published.ok || !stale) return published;
  const missing = arm.joints.filter((joint) => !heard.includes(joint));
  if (heard.length > 0 && missing.length > 0) {
    const fix = `correct arm.joints; the topic has ${heard.join(", ")}`;
    return failed(name, `${topic} lacks ${missing.join(", ")}`, fix);
  }
  return failed(
    name,
    `${topic} has no fresh position for ${stale}`,
    `have its driver send positions with new stamps, more often than every ${arm.timeout} s, or raise arm.timeout`,
  );
}

/**
 * An arm that is not stowed may just be at work, so that is a warning. Not being able to tell is a
 * failure, because the base could then never move.
 */
export function checkStowed(stow: StowCheck, { linkRadius }: ArmConfig): Finding {
  const problem = stow.overhang();
  if (problem?.code === "blocked") {
    return warned(STOWED, problem.reason, "stow it: the base will not move until then");
  }
  if (problem) {
    return failed(
      STOWED,
      problem.reason,
      "correct `arm` or the URDF: the base will not move until then",
    );
  }
  const { length } = stow.unsizedLinks;
  const guessed = `, if arm.linkRadius (${linkRadius} m) covers the ${length} links whose size the URDF does not state`;
  return passed(STOWED, `it is stowed${length > 0 ? guessed : ""}`);
}
