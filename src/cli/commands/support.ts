import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { contextOf, type Register, requireInitialized } from "../command.js";

export const register: Register = (program) => {
  program
    .command("support")
    .description("write a report for a bug, with no secret and no message body")
    .argument("[file]", 'a new .json, or "-" for standard output (default: in DIR/backups)')
    .action(async (file: string | undefined, _, command) => {
      const context = contextOf(command);
      const { folder } = context;
      requireInitialized(folder);
      const { supportBundle } = await import("../upkeep/support-bundle.js");
      const { writeOutput } = await import("../upkeep/output-file.js");
      const { stamp } = await import("../upkeep/staging.js");
      const bundle = await supportBundle(context);
      if (file === "-") return void process.stdout.write(bundle);
      const name = file ?? join(folder.root, "backups", `support-${stamp(Date.now())}.json`);
      writeOutput(context, name, (descriptor) => writeFileSync(descriptor, bundle));
    });
};
