// `stop` is among these commands, so they load as little as they can.
import type { Problem } from "../../protocol/problem.js";
import type { PublicState } from "../../protocol/status.js";
import { contextOf, type Register } from "../command.js";
import { call, requireToken } from "../control.js";

type Status = PublicState & {
  fault?: Problem | null;
  localized: boolean;
  stoppedBy: string[];
  watchOnly: boolean;
  model: { state: string; detail: string };
};

function describeStatus({
  robot,
  pose,
  stopped,
  stoppedBy,
  moving,
  fault,
  localized,
  watchOnly,
  model,
  presence,
}: Status): string {
  return [
    `${robot} is ${stopped ? "stopped, until an operator releases it" : moving ? "moving" : "at rest"}`,
    `pose    ${pose ? `x ${pose.x} m, y ${pose.y} m, yaw ${pose.yaw} rad` : "unknown"}`,
    ...(pose && !localized ? ["        in odometry: the robot is not localized on the map"] : []),
    ...(stopped ? [`stop    by ${stoppedBy.join(", ")}`] : []),
    ...(fault ? [`fault   ${fault.reason}`] : []),
    ...(watchOnly ? ["mode    watch-only: nothing is sent to the robot"] : []),
    `model   ${model.state}: ${model.detail}`,
    `online  ${presence.join(", ")}`,
  ].join("\n");
}

export const register: Register = (program) => {
  program
    .command("status")
    .description("show the robot's pose, the stop latch and who is online")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const status = await call<Status>(folder, "/status");
      print(status, describeStatus(status));
    });
  program
    .command("approve <id>")
    .description("approve a plan, as the operator in INTERLOCK_TOKEN")
    .action(async (id: string, _, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const path = `/approvals/${encodeURIComponent(id)}/approve`;
      const answer = await call<{ approved: boolean }>(folder, path, { body: {} });
      print(answer, answer.approved ? "Approved." : "Signed. It needs another operator too.");
    });
  program
    .command("deny <id>")
    .description("deny a plan, as the operator in INTERLOCK_TOKEN")
    .option("--reason <text>", "tell the agent why")
    .action(async (id: string, { reason }, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      print(
        await call(folder, `/approvals/${encodeURIComponent(id)}/deny`, { body: { reason } }),
        "Denied.",
      );
    });
  program
    .command("stop")
    .description("stop the robot, until an operator releases it")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      print(await call(folder, "/stop", { body: {} }), "Stopped.");
    });
  program
    .command("release")
    .description("release the stop, as the operator in INTERLOCK_TOKEN")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const answer = await call<{ stoppedBy: string[] }>(folder, "/release", { body: {} });
      const names = answer.stoppedBy.join(", ");
      print(answer, names ? `Released. It was stopped by ${names}.` : "It was not stopped.");
    });
};
