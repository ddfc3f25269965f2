import type { Finding } from "../../protocol/finding.js";
import { contextOf, type Register } from "../command.js";

function describe({ name, ok, detail, fix }: Finding): string {
  const verdict = ok ? (fix ? "warn" : "ok  ") : "FAIL";
  return `${verdict}  ${name}: ${detail}${fix ? `\nFix: ${fix}` : ""}`.replaceAll("\n", "\n      ");
}

export const register: Register = (program) => {
  program
    .command("doctor")
    .description("check the config, the box, ROS and the model, and name each fix")
    .action(async (_, command) => {
      const context = contextOf(command);
      const findings = await (await import("../upkeep/doctor.js")).diagnose(context);
      const ok = findings.every((finding) => finding.ok);
      context.print({ ok, findings }, findings.map(describe).join("\n"));
      if (!ok) process.exitCode = 1;
    });
};
