import { existsSync } from "node:fs";
import { join } from "node:path";
import { contextOf, type Register } from "../command.js";

export const register: Register = (program) => {
  program
    .command("provision <file>")
    .description("set up a new gateway from one file; one that is set up is left as it is")
    .action(async (file: string, _, command) => {
      const { folder, overrides, print } = contextOf(command);
      const dir = folder.root;
      if (existsSync(folder.config)) {
        return print({ dir, provisioned: false }, `${dir} is set up already.`);
      }
      const { provision, TOKENS_FILE } = await import("../upkeep/provision.js");
      await provision(folder, file, overrides);
      const tokens = join(dir, TOKENS_FILE);
      print(
        { dir, provisioned: true, tokens },
        `Set up ${dir}. Hand out the operators' tokens in ${tokens}, then delete that file.`,
      );
    });
};
