import type { Config } from "../config/schema.js";
import type { OwnTool, RosBinding } from "../config/sections/own-tools.js";
import { checkBinding } from "../drivers/devices/ros-tools.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { tried } from "./finding.js";
import type { Survey } from "./survey.js";
import { checkAction, checkPublished } from "./topic-checks.js";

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
