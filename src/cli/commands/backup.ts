import { join } from "node:path";
import { contextOf, type Register, requireInitialized } from "../command.js";

export const register: Register = (program) => {
  program
    .command("backup")
    .description("save the config, keys and database, while the gateway runs or not")
    .argument("[file]", 'a new .tar.gz, or "-" for standard output (default: in DIR/backups)')
    .action(async (file: string | undefined, _, command) => {
      const context = contextOf(command);
      const { folder } = context;
      requireInitialized(folder);
      const { writeBackup } = await import("../upkeep/backup.js");
      const { writeOutput } = await import("../upkeep/output-file.js");
      const { stamp } = await import("../upkeep/staging.js");
      const name = file ?? join(folder.root, "backups", `interlock-${stamp(Date.now())}.tar.gz`);
      writeOutput(context, name, (descriptor) => writeBackup(folder, descriptor));
    });
};
