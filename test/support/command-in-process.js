import { Command } from "commander";

/**
 * Runs a command's own code in this process, as with `--json`, and resolves with what it prints.
 * It is for the commands that set a test's gateway up, where starting Node would take most of the time.
 */
export async function commandInProcess(args, { dir, set }) {
  const { register } = await import(`../../dist/cli/commands/${args[0]}.js`);
  let printed = "";
  const writeOut = (text) => {
    printed += text;
  };
  const program = new Command().exitOverride().configureOutput({ writeOut });
  program.setOptionValue("dir", dir).setOptionValue("set", set).setOptionValue("json", true);
  register(program);
  await program.parseAsync(args, { from: "user" });
  return JSON.parse(printed);
}
