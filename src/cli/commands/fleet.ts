import { type Command, Option } from "commander";
import {
  connectFleet,
  type Fleet,
  type FleetProgress,
  type RobotStatus,
} from "../../client/index.js";
import { priorities } from "../../protocol/envelope.js";
import type { Progress } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { progressInWords } from "../../protocol/progress-words.js";
import { commaList, contextOf, decimal, oneLine, printable, type Register } from "../command.js";
import { inputOption, missionFrom } from "../mission-argument.js";
import { finalLines } from "../mission-words.js";

const say = (line: string) => console.error(printable(oneLine(line)));

async function withFleet(command: Command, timeout: number, work: (fleet: Fleet) => unknown) {
  const onError = (error: unknown) => say((error as Error).message);
  const fleet = await connectFleet(command.optsWithGlobals().fleet, { timeout, onError });
  try {
    await work(fleet);
  } finally {
    await fleet.close();
  }
}

function statusLine({ robot, online, reason, state }: RobotStatus): string {
  if (!online || !state) return `${robot}  offline: ${reason}`;
  const { stopped, charging, moving, jobs = 0, battery = null, health } = state;
  return [
    robot,
    stopped ? "STOPPED" : charging ? "charging" : moving ? "moving" : "at rest",
    jobs === 1 ? "1 job" : `${jobs} jobs`,
    ...(battery === null ? [] : [`battery ${Math.round(battery * 100)}%`]),
    ...health.filter(({ ok }) => !ok).map(({ name, detail }) => `${name}: ${detail}`),
  ].join("  ");
}

function progressLine(progress: FleetProgress): string {
  if (progress.outcome === "offered") return `Offered to ${progress.robot}`;
  if (progress.outcome !== "lost")
    return `${progress.robot}: ${progressInWords(progress as Progress)}`;
  return `${progress.robot} is out of reach and may have started it. Waiting for its return.`;
}

function addStatus(parent: Command): void {
  parent
    .command("status")
    .description("show each robot's state; exits with 1 unless all are online")
    .option("--timeout <seconds>", "how long to wait for the robots", decimal, 3)
    .action(({ timeout }, command) =>
      withFleet(command, timeout, (fleet) => {
        const robots = fleet.status();
        contextOf(command).print(robots, robots.map(statusLine).map(oneLine).join("\n"));
        if (robots.some(({ online }) => !online)) process.exitCode = 1;
      }),
    );
}

function addStop(parent: Command): void {
  parent
    .command("stop")
    .description("stop every robot, and keep trying until all have confirmed, or until Ctrl-C")
    .option("--timeout <seconds>", "give up after this long", decimal)
    .action(({ timeout = Infinity }, command) =>
      withFleet(command, 0, async (fleet) => {
        const left = new Set(fleet.status().map(({ robot }) => robot));
        const onConfirmed = (robot: string) => {
          left.delete(robot);
          say(`${robot} has confirmed the stop.`);
        };
        const reminder = setInterval(() => say(`Still trying ${[...left].join(", ")}.`), 2000);
        const interrupt = new AbortController();
        process.once("SIGINT", () => interrupt.abort());
        const report = await fleet.stop({ timeout, onConfirmed, signal: interrupt.signal });
        clearInterval(reminder);
        const lines = [
          `Stopped: ${report.confirmed.join(", ") || "none"}`,
          ...report.unconfirmed.map(({ robot, reason }) => `NOT CONFIRMED: ${robot}: ${reason}`),
        ];
        contextOf(command).print(report, lines.map(oneLine).join("\n"));
        if (report.unconfirmed.length > 0) process.exitCode = 1;
      }),
    );
}

function addRun(parent: Command): void {
  parent
    .command("run <file|name>")
    .description("give a mission to the robot that suits it, and wait for its result")
    .addOption(inputOption())
    .option("--id <name>", "your name for the job; under one name it starts at most once")
    .option("--robots <ids>", "only these may take it", commaList)
    .addOption(new Option("--priority <priority>").choices(priorities))
    .option("--patience <seconds>", "how long to wait while no robot can be asked", decimal)
    .action((target: string, { input = [], ...options }, command) => {
      const { mission, inputs } = missionFrom(target, input, { missions: {} });
      return withFleet(command, 3, async (fleet) => {
        const interrupt = new AbortController();
        const why = new Refusal("cancelled", "a cancel was sent, and is not confirmed");
        process.once("SIGINT", () => interrupt.abort(why));
        const onProgress = (progress: FleetProgress) => say(progressLine(progress));
        const final = await fleet.mission(mission, {
          ...options,
          inputs,
          onProgress,
          signal: interrupt.signal,
        });
        const hasRun = final.mission && !("started" in final);
        const report = hasRun
          ? [`Its report, on ${final.robot}: interlock mission show ${final.mission}`]
          : [];
        contextOf(command).print(final, [...finalLines(final), ...report].join("\n"));
        if (final.outcome !== "succeeded") process.exitCode = 1;
      });
    });
}

export const register: Register = (program) => {
  const fleet = program
    .command("fleet")
    .description("see, stop and give work to many robots, as a remote agent")
    .addOption(
      new Option("--fleet <folder>", "one connection file for each robot")
        .env("INTERLOCK_FLEET")
        .default("fleet"),
    );
  for (const add of [addStatus, addStop, addRun]) add(fleet);
};
