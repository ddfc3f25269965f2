import type { Nav2Config } from "../config/sections/robot.js";
import { type Finding, failed, passed } from "../protocol/finding.js";
import { NAVIGATE, nodeNames, type Survey } from "./survey.js";
import { checkAction } from "./topic-checks.js";

const GET_STATE = "lifecycle_msgs/srv/GetState";

export async function checkNav2(survey: Survey, nav2: Nav2Config | undefined): Promise<Finding[]> {
  return nav2 ? [await checkServer(survey, nav2), checkVelocities(survey, nav2)] : [];
}

/** Nav2 offers its action before it is active, and rejects every goal until then. */
async function checkServer(survey: Survey, { action }: Nav2Config): Promise<Finding> {
  const name = "Nav2";
  const served = checkAction(survey, {
    ...{ name, setting: "ros.nav2.action" },
    ...{ topic: action, type: NAVIGATE },
  });
  if (!served.ok) return served;
  const server = nodeNames(survey.publishers(`${action}/_action/feedback`).slice(0, 1));
  const state = await lifecycleStateOf(survey, server);
  if (state === undefined || state === "active") return served;
  const fix = "see its lifecycle manager's log: it activates once TF joins the map to the base";
  return failed(name, `${server} is ${state}, so it rejects every goal`, fix);
}

/** Undefined if the node has no lifecycle, or does not answer. */
async function lifecycleStateOf(survey: Survey, node: string): Promise<string | undefined> {
  const service = `${node}/get_state`;
  if (!survey.serves(service, GET_STATE)) return undefined;
  const answer = await survey.ask<{ current_state: { label: string } }>(GET_STATE, service);
  return answer?.current_state.label;
}

function checkVelocities(survey: Survey, { cmdVel }: Nav2Config): Finding {
  const name = "Nav2's velocities";
  const topic = survey.ros.node.resolveTopicName(cmdVel);
  const publishers = survey.publishers(topic);
  if (publishers.length > 0) return passed(name, `${topic} from ${nodeNames(publishers)}`);
  const fix = `start Nav2 with nav2.launch.py, or remap each of its final cmd_vel to ${topic}`;
  return failed(name, `nothing publishes ${topic}, so the guard would get none`, fix);
}
