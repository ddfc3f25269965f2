import type { Config } from "../config/schema.js";
import type { OwnTool, RosBinding } from "../config/sections/own-tools.js";
import { JOINT_STATE } from "../drivers/devices/joint-states.js";
import { TRAJECTORY_ACTION } from "../drivers/devices/ros-arm.js";
import { checkBinding } from "../drivers/devices/ros-tools.js";
import { armLimitsOf } from "../drivers/urdf/arm-limits.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { tried } from "./finding.js";
import type { Survey } from "./survey.js";
import { checkAction, checkPublished, checkStream } from "./topic-checks.js";

/** Subscribes now. The function that it returns judges, once the survey has listened. */
export function watchArm(survey: Survey, { arm }: Config): () => Finding[] {
  if (!arm) return () => [];
  const sample = survey.sample<{ name: string[] }>(JOINT_STATE, arm.jointStates);
  return () => {
    const name = "arm's joint states";
    const stream = checkStream(survey, {
      ...{ name, sample, setting: "arm.jointStates" },
      timeout: [arm.timeout, "arm.timeout"],
    });
    const heard = new Set(sample.messages.flatMap((state) => state.name));
    const missing = arm.joints.filter((joint) => !heard.has(joint));
    const fix = `correct arm.joints; the topic has ${[...heard].join(", ")}`;
    return [
      stream.ok && missing.length > 0
        ? failed(name, `${sample.topic} lacks ${missing.join(", ")}`, fix)
        : stream,
      tried("arm's limits", "correct `arm` or the URDF, or name the URDF with urdfFile", () => {
        const urdf = survey.description.urdf();
        return `${Object.keys(armLimitsOf(urdf, arm)).length} joints, from ${urdf.source}`;
      }),
      checkAction(survey, {
        ...{ name: "arm's controller", setting: "arm.action" },
        ...{ topic: arm.action, type: TRAJECTORY_ACTION },
      }),
    ];
  };
}

export function checkTools(survey: Survey, { tools }: Config): Finding[] {
  return Object.entries(tools).flatMap(([name, tool]) =>
    tool.ros ? checkTool(survey, name, tool, tool.ros) : [],
  );
}

function checkTool(survey: Survey, id: string, tool: OwnTool, binding: RosBinding): Finding {
  const [name, setting] = [`tool ${id}`, `tools.${id}.ros`];
  const { type, topic, service, action, read, latched } = binding;
  const declared = tried(name, `correct ${setting}`, () => {
    checkBinding(survey.ros, tool, binding);
    return type;
  });
  if (!declared.ok) return declared;
  if (read) return checkPublished(survey, { name, setting, topic: read, type, latched });
  if (action) return checkAction(survey, { name, setting, topic: action, type });
  const { node } = survey.ros;
  const target = node.resolveTopicName(`${topic ?? service}`);
  const isThere = topic
    ? survey.subscribers(topic).some(({ topic_type }) => topic_type === type)
    : survey.serves(target, type);
  if (isThere) return passed(name, `${target} takes ${type}`);
  return failed(
    name,
    `nothing takes ${type} on ${target}`,
    `start its node, or correct ${setting}`,
  );
}
