import type { ChargingStatus } from "../../protocol/mission.js";
import { contextOf, type Register } from "../command.js";
import { call, requireToken } from "../control.js";

const DOING = {
  idle: "not charging",
  going: "going to the charger",
  charging: "charging",
};

function describe({ charger, switchedOnBy, state, problem }: ChargingStatus): string {
  return [
    `rule     ${switchedOnBy === null ? "off" : `on, by ${switchedOnBy}`}`,
    `charger  ${charger ?? "none: set charging.place"}`,
    `robot    ${DOING[state]}`,
    ...(problem ? [`problem  ${problem.reason}`] : []),
  ].join("\n");
}

export const register: Register = (program) => {
  const charging = program.command("charging").description("let a low battery be charged unasked");
  charging
    .command("status")
    .description("show whether the rule is on, and what the robot does about it")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const status = await call<ChargingStatus>(folder, "/charging");
      print(status, describe(status));
    });
  for (const position of ["on", "off"]) {
    charging
      .command(position)
      .description(`switch the standing rule ${position}, as the operator in INTERLOCK_TOKEN`)
      .action(async (_, command) => {
        const { folder, print } = contextOf(command);
        requireToken();
        const body = { on: position === "on" };
        const status = await call<ChargingStatus>(folder, "/charging", { method: "PUT", body });
        print(status, describe(status));
      });
  }
};
