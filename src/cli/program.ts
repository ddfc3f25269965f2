import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { Command, Option } from "commander";
import { packagePath } from "../config/paths.js";
import type { Register } from "./command.js";

/** A command is the file of its name in commands/, but for these, which share operate.ts. */
const OPERATE = ["status", "approve", "deny", "stop", "release"];

/** The command line's parser, with the commands that the arguments `own` may ask for. */
export async function programFor(own: string[]): Promise<Command> {
  const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new Command("interlock")
    .description(description)
    .version(version)
    .addOption(
      new Option("--dir <folder>", "config, keys and database")
        .env("INTERLOCK_DIR")
        .default(".interlock"),
    )
    .option("--json", "print one JSON value")
    .option("--set <key=value>", "override a setting; repeatable", (value, all: string[] = []) => [
      ...all,
      value,
    ])
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  const files = readdirSync(packagePath("dist/cli/commands"))
    .filter((file) => file.endsWith(".js"))
    .map((file) => basename(file, ".js"));
  // Only what may be asked for is loaded, to keep the start quick.
  const asked = files.filter((file) =>
    (file === "operate" ? OPERATE : [file]).some((name) => own.includes(name)),
  );
  for (const file of asked.length > 0 || own.includes("--version") ? asked : files) {
    const { register }: { register: Register } = await import(`./commands/${file}.js`);
    register(program);
  }

  return program;
}
