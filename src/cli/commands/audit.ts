import { once } from "node:events";
import { existsSync } from "node:fs";
import { Refusal } from "../../protocol/problem.js";
import { type AuditEntry, auditEntries } from "../../store/audit-query.js";
import { verifyAudit } from "../../store/audit-verify.js";
import { readCheckpoint } from "../../store/checkpoint-file.js";
import { type Context, contextOf, printable, printableJson, type Register } from "../command.js";
import { readRecords } from "../records.js";
import { time } from "../time-argument.js";

const CHUNK_CHARACTERS = 65_536;

function verify({ folder }: Context, files: string[] = []) {
  // Read first: a checkpoint that is newer than the walk would look like a cut tail.
  const checkpoints = [...(existsSync(folder.checkpoint) ? [folder.checkpoint] : []), ...files].map(
    readCheckpoint,
  );
  return readRecords(folder, (records) => ({
    verdict: verifyAudit(records, checkpoints),
    // Closing the records syncs the log, so this head is on disk before it is shown.
    head: records.signer.sign("head", records.audit.head),
  }));
}

function describe({ seq, at, kind, actor, task, detail }: AuditEntry): string {
  const line = `${seq}  ${at}  ${kind}  ${actor}  ${task ?? "-"}  ${JSON.stringify(detail)}`;
  return printable(line.replaceAll("\n", " "));
}

/** In pieces, because the log can be larger than memory. */
async function write(entries: Iterable<AuditEntry>, format: "text" | "json" | "jsonl") {
  let chunk = format === "json" ? "[" : "";
  let separator = "";
  for (const entry of entries) {
    if (format === "json") chunk += separator + printableJson(entry);
    else chunk += `${format === "text" ? describe(entry) : printableJson(entry)}\n`;
    separator = ",";
    if (chunk.length < CHUNK_CHARACTERS) continue;
    if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
    chunk = "";
  }
  process.stdout.write(format === "json" ? `${chunk}]\n` : chunk);
}

export const register: Register = (program) => {
  const audit = program.command("audit").description("read and check the audit log");
  audit
    .command("verify")
    .description("exit 0 only if the chain is whole")
    .option("--checkpoint <files...>", "also check it against checkpoints kept off the box")
    .action(async ({ checkpoint }, command) => {
      const context = contextOf(command);
      const { verdict } = await verify(context, checkpoint);
      context.print(
        verdict,
        verdict.ok ? `The chain of ${verdict.rows} rows is whole.` : verdict.reason,
      );
      if (!verdict.ok) process.exitCode = 1;
    });
  audit
    .command("checkpoint")
    .description("print a signed checkpoint of the chain, to keep off the box")
    .action(async (_, command) => {
      const { verdict, head } = await verify(contextOf(command));
      if (!verdict.ok) throw new Refusal("conflict", `the chain is broken: ${verdict.reason}`);
      console.log(JSON.stringify(head));
    });
  audit
    .command("show")
    .description("list rows, oldest first")
    .option("--task <id>")
    .option("--agent <id>", "rows by an agent or operator, and messages to it")
    .option("--since <time>", "such as 2027-01-31T08:00:00Z", time)
    .option("--until <time>", "likewise", time)
    .option("--jsonl", "export as JSON Lines")
    .action(async ({ jsonl, ...filter }, command) => {
      const { folder, json } = contextOf(command);
      const format = jsonl ? "jsonl" : json ? "json" : "text";
      await readRecords(folder, ({ store }) => write(auditEntries(store, filter), format));
    });
};
