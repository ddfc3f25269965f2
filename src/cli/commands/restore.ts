import { systemClock } from "../../protocol/clock.js";
import { contextOf, type Register } from "../command.js";

export const register: Register = (program) => {
  program
    .command("restore")
    .description("bring back a backup, and set aside what is there; the gateway must not run")
    .argument("<file>", 'a backup, "-" for standard input, or the .bak file of an upgrade')
    .action(async (file: string, _, command) => {
      const { folder, print } = contextOf(command);
      const { restore } = await import("../upkeep/restore.js");
      const restored = restore(folder, file, systemClock);
      const lines = [
        `Restored ${folder.root}. It starts stopped, and its standing grants are revoked.`,
        restored.replaced && `What was there is in ${restored.replaced}`,
        !restored.revocationsKept &&
          "Passwords and tokens are those of the backup: revoke again any that were ended since.",
      ];
      print({ dir: folder.root, ...restored }, lines.filter(Boolean).join("\n"));
    });
};
