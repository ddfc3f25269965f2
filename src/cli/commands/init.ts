import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Option } from "commander";
import { Refusal } from "../../protocol/problem.js";
import { type Context, contextOf, type Register, requireInitialized } from "../command.js";
import { splitRosArguments } from "../ros-arguments.js";
import {
  isRosSourced,
  recordRosEnvironment,
  rosEnvironmentFile,
} from "../upkeep/ros-environment.js";

async function initFromProfile({ folder, overrides }: Context, profile: string): Promise<void> {
  await (await import("../initialize.js")).initialize(folder, profile, overrides);
}

/** Resolves with what the engineer must check. */
async function initFromGraph(context: Context, id: string, urdfFile?: string): Promise<string[]> {
  const { proposeProfile } = await import("../../setup/propose-profile.js");
  const rosArguments = splitRosArguments(process.argv).ros;
  const { yaml, notes } = await proposeProfile({ id, urdfFile, rosArguments });
  const dir = mkdtempSync(join(tmpdir(), "interlock-init-"));
  try {
    writeFileSync(join(dir, "proposed.yaml"), yaml);
    await initFromProfile(context, join(dir, "proposed.yaml"));
  } finally {
    rmSync(dir, { recursive: true });
  }
  return notes;
}

export const register: Register = (program) => {
  const rosOnly = new Option("--ros-only", "only record this shell's ROS for the service, again");
  program
    .command("init")
    .description("write the config, make the keys, and record this shell's ROS")
    .option("--profile <name or file>", "the robot's profile, such as sim")
    .addOption(
      new Option("--propose <robot id>", "make a profile from the running ROS graph").conflicts(
        "profile",
      ),
    )
    .addOption(
      new Option("--urdf <file>", "for --propose, in place of /robot_description").conflicts(
        "profile",
      ),
    )
    .addOption(rosOnly.conflicts(["profile", "propose", "urdf"]))
    .action(async (options, command) => {
      const context = contextOf(command);
      const { folder, print } = context;
      const rosFile = isRosSourced(process.env) ? rosEnvironmentFile(folder) : null;
      let notes: string[] = [];
      if (options.rosOnly) {
        requireInitialized(folder);
        if (!rosFile) throw new Refusal("unavailable", "no ROS is sourced in this shell");
      } else if (options.propose) {
        notes = await initFromGraph(context, options.propose, options.urdf);
      } else if (options.profile) {
        await initFromProfile(context, options.profile);
      } else {
        throw new Refusal("invalid_args", "init needs --profile NAME, or --propose ROBOT_ID");
      }
      if (rosFile) recordRosEnvironment(folder, process.env);
      else if ((await context.config()).robot.driver === "ros2") {
        notes.push('no ROS is sourced; source it and run "interlock init --ros-only" without sudo');
      }
      const written = [!options.rosOnly && folder.config, rosFile].filter(Boolean);
      print(
        { dir: folder.root, config: folder.config, ros: rosFile, notes },
        [`Wrote ${written.join(" and ")}`, ...notes.map((note) => `Check: ${note}`)].join("\n"),
      );
    });
};
