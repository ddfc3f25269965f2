import { verifyAudit } from "../../store/audit-verify.js";
import { contextOf, type Register } from "../command.js";
import { readRecords } from "../records.js";

export const register: Register = (program) => {
  const audit = program.command("audit").description("read and check the audit log");
  audit
    .command("verify")
    .description("exit 0 only if the chain is whole")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const verdict = await readRecords(folder, ({ store }) => verifyAudit(store));
      print(verdict, verdict.ok ? `The chain of ${verdict.rows} rows is whole.` : verdict.reason);
      if (!verdict.ok) process.exitCode = 1;
    });
};
