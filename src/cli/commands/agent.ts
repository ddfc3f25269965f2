import { revokeAgent } from "../../identity/records.js";
import { agentTopics } from "../../protocol/topics.js";
import { type Context, commaList, contextOf, type Register } from "../command.js";
import { changeRecords, readRecords } from "../records.js";

function printCredentials({ print }: Context, robot: string, id: string, password: string): void {
  const topics = agentTopics(robot, id);
  print(
    { id, clientId: id, username: id, password, topics },
    `username   ${id}\npassword   ${password}  (shown only now)\npublish    ${topics.out}\nsubscribe  ${topics.in}`,
  );
}

export const register: Register = (program) => {
  const agent = program.command("agent").description("manage remote agents");
  agent
    .command("add <id>")
    .description("add an agent and print its credentials")
    .requiredOption("--owner <name>", "the person that it works for")
    .option("--tools <a,b>", "the tools that it may request", commaList)
    .option("--capabilities <a,b>", "tags that route messages to it", commaList)
    .option("--team <name>")
    .option("--priority <n>", "the higher wins a conflict over a document", Number)
    .option("--context-tokens <n>", "the most context that it is given", Number)
    .option("--zone <name>", "keep its motions inside this zone")
    .option("--max-speed <m/s>", "keep its motions under this speed", Number)
    .option("--own-resources-only", "let it touch only its owner's things")
    .action(async (id: string, { zone, maxSpeed, ownResourcesOnly, ...role }, command) => {
      const context = contextOf(command);
      const { robot } = await context.config();
      const scope = { zone, maxSpeed, ownResourcesOnly };
      const password = await changeRecords(context.folder, ({ roles }, by) =>
        roles.addRemote({ id, ...role, scope }, by),
      );
      printCredentials(context, robot.id, id, password);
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
      const { robot } = await context.config();
      printCredentials(
        context,
        robot.id,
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
