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
        restored.kept.length > 0 && "Kept from after the backup:",
        ...restored.kept.map((restriction) => `  ${restriction}`),
        restored.settingsChanged.length > 0 &&
          `These settings are the backup's again, so check them: ${restored.settingsChanged.join(", ")}`,
        !restored.revocationsKept &&
          "There was no database of this gateway to compare with. Revoke again any password or token that was ended since the backup, and draw again any zone that was added.",
      ];
      print({ dir: folder.root, ...restored }, lines.filter(Boolean).join("\n"));
    });
};
