import type { Records } from "../../identity/records.js";
import { SERVICE_IDS } from "../../identity/roles.js";
import { nameSchema } from "../../protocol/envelope.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { Refusal } from "../../protocol/problem.js";
import { commaList, contextOf, type Register } from "../command.js";
import { changeRecords, readRecords } from "../records.js";

/** A misspelt member would otherwise be a seat that anyone added under that name could take. */
function requireAgent({ roles }: Records, id: string): void {
  if (!roles.get(id)) throw new Refusal("not_found", `there is no agent "${id}"; add it first`);
}

export const register: Register = (program) => {
  const session = program.command("session").description("manage who may talk to whom");
  session
    .command("add <id>")
    .description("add a session")
    .requiredOption("--members <a,b>", "its agents", commaList)
    .option("--goal <text>", "what it is for")
    .option("--conventions <text>", "what its members should keep to")
    .action(async (id: string, options, command) => {
      const { folder, print } = contextOf(command);
      parseOrRefuse(nameSchema, id, "invalid_args");
      // The hub's own agents are reachable from every session, and members of none.
      const members = options.members.filter((member: string) => !SERVICE_IDS.includes(member));
      await changeRecords(folder, (records, by) => {
        for (const member of members) requireAgent(records, member);
        records.sessions.add({ id, ...options, members }, by);
      });
      print({ id, members }, `Added the session ${id}.`);
    });
  session
    .command("list")
    .description("list the sessions")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const stored = await readRecords(folder, ({ sessions }) => sessions.list());
      const all = stored.map((found) => ({ ...found, members: [...found.members] }));
      print(all, all.map(({ id, members }) => `${id}  ${members.join(",")}`).join("\n"));
    });
  session
    .command("join <id> <agent>")
    .description("add a member")
    .action(async (id: string, agent: string, _, command) => {
      const { folder, print } = contextOf(command);
      if (SERVICE_IDS.includes(agent)) {
        throw new Refusal("invalid_args", `${agent} is reachable from every session already`);
      }
      await changeRecords(folder, (records, by) => {
        requireAgent(records, agent);
        records.sessions.join(id, agent, by);
      });
      print({ id, joined: agent }, `${agent} is in ${id}.`);
    });
  session
    .command("leave <id> <agent>")
    .description("remove a member, which rotates the session's key")
    .action(async (id: string, agent: string, _, command) => {
      const { folder, print } = contextOf(command);
      await changeRecords(folder, ({ sessions }, by) => sessions.leave(id, agent, by));
      print({ id, left: agent }, `${agent} has left ${id}.`);
    });
};
