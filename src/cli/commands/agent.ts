import { type Command, Option, type OptionValues } from "commander";
import { revokeAgent } from "../../identity/records.js";
import { agentTopics } from "../../protocol/topics.js";
import { type Context, commaList, contextOf, decimal, type Register } from "../command.js";
import { MCP_CLIENTS } from "../mcp-config.js";
import { changeRecords, readRecords } from "../records.js";

/** Loaded on demand, because the config's schema takes a while. */
const setupChecks = () => import("../gateway-setup.js");

function printCredentials({ print }: Context, robot: string, id: string, password: string): void {
  const topics = agentTopics(robot, id);
  print(
    { id, clientId: id, username: id, password, topics },
    `username   ${id}\npassword   ${password}  (shown only now)\npublish    ${topics.out}\nsubscribe  ${topics.in}`,
  );
}

function withRoleOptions(command: Command): Command {
  return command
    .option("--tools <a,b>", "the tools that it may request", commaList)
    .option("--capabilities <a,b>", "tags that route messages to it", commaList)
    .option("--team <name>")
    .option("--priority <n>", "the higher wins a conflict over a document", decimal)
    .option("--context-tokens <n>", "the most context that it is given", decimal)
    .option("--zone <name>", "keep its motions inside this zone")
    .option("--max-speed <m/s>", "keep its motions under this speed", decimal)
    .option("--own-resources-only", "let it touch only its owner's things");
}

/** An option that was not given leaves no key, so that `update` keeps the stored value. */
function roleOf(id: string, { zone, maxSpeed, ownResourcesOnly, ...role }: OptionValues) {
  const limits = Object.entries({ zone, maxSpeed, ownResourcesOnly });
  const scope = Object.fromEntries(limits.filter(([, value]) => value !== undefined));
  return { id, ...(role as { owner: string }), scope };
}

export const register: Register = (program) => {
  const agent = program.command("agent").description("manage remote agents");
  withRoleOptions(agent.command("add <id>"))
    .description("add an agent and print its credentials")
    .requiredOption("--owner <name>", "the person that it works for")
    .action(async (id: string, options, command) => {
      const context = contextOf(command);
      const { gatewaySetup, requireKnownNames } = await setupChecks();
      const [setup, role] = [await gatewaySetup(context), roleOf(id, options)];
      const password = await changeRecords(context.folder, (records, by) => {
        requireKnownNames(role, setup, records);
        return records.roles.addRemote(role, by);
      });
      printCredentials(context, setup.robot, id, password);
    });
  withRoleOptions(agent.command("invite <id>"))
    .description("write a connection file: for a new agent, or in place of an agent's old password")
    .option("--owner <name>", "the person that a new agent works for")
    .option("--session <id>", "make it a member of this session, which is added if need be")
    .option("--out <file>", "by default ID.interlock.json")
    .option("--broker-user <name>", "its login at the upstream broker")
    .option("--broker-password-file <file>", "holds its password there")
    .addOption(
      new Option("--mcp <client>", "print the config for this assistant").choices(MCP_CLIENTS),
    )
    .action(async (id: string, options, command) => {
      const { session, out, brokerUser, brokerPasswordFile, mcp, ...role } = options;
      const { writeInvitation } = await import("../invite.js");
      await writeInvitation(contextOf(command), {
        ...{ id, session, out, brokerUser, brokerPasswordFile, mcp },
        role: Object.keys(role).length > 0 ? roleOf(id, role) : undefined,
      });
    });
  withRoleOptions(agent.command("update <id>"))
    .description("change what is given of an agent's role; its password stays")
    .option("--owner <name>", "the person that it works for")
    .option("--unlimited", "first drop its zone, speed and resource limits")
    .action(async (id: string, { unlimited, ...options }, command) => {
      const context = contextOf(command);
      const { gatewaySetup, requireKnownNames } = await setupChecks();
      const setup = await gatewaySetup(context);
      const { scope, ...change } = roleOf(id, options);
      const role = await changeRecords(context.folder, (records, by) => {
        const { roles } = records;
        requireKnownNames({ ...change, scope }, setup, records);
        const kept = unlimited ? {} : roles.requireRemote(id).scope;
        return roles.update(id, { ...change, scope: { ...kept, ...scope } }, by);
      });
      context.print(role, `${id} may request: ${role.tools.join(", ") || "no tools"}`);
    });
  agent
    .command("list")
    .description("list the agents")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const roles = await readRecords(folder, (records) => records.roles.list());
      const agents = roles.filter(({ type }) => type === "remote" || type === "hosted");
      print(
        agents,
        agents.map(({ id, owner, tools }) => `${id}  ${owner}  ${tools.join(",")}`).join("\n"),
      );
    });
  agent
    .command("rotate <id>")
    .description("give an agent a new password, and cut its connections")
    .action(async (id: string, _, command) => {
      const context = contextOf(command);
      const { robot } = await (await setupChecks()).gatewaySetup(context);
      printCredentials(
        context,
        robot,
        id,
        await changeRecords(context.folder, ({ roles }, by) => roles.rotate(id, by)),
      );
    });
  agent
    .command("revoke <id>")
    .description("cut an agent's connections, approvals, grants and motions, for good")
    .action(async (id: string, _, command) => {
      const { folder, print } = contextOf(command);
      await changeRecords(folder, (records, by) => revokeAgent(records, id, by));
      print({ id, revoked: true }, `Revoked ${id}.`);
    });
};
