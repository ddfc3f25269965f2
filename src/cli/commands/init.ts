import { contextOf, type Register } from "../command.js";
import { initialize } from "../initialize.js";

export const register: Register = (program) => {
  program
    .command("init")
    .description("write the config and make the keys")
    .requiredOption("--profile <name or file>", "the robot's profile, such as sim")
    .action(async ({ profile }, command) => {
      const { folder, overrides, print } = contextOf(command);
      await initialize(folder, profile, overrides);
      print({ dir: folder.root, config: folder.config }, `Wrote ${folder.config}`);
    });
};
