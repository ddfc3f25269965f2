import type { Grant } from "../../gateway/grants.js";
import { commaList, contextOf, decimal, type Register } from "../command.js";
import { call, requireToken } from "../control.js";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** "8h" is counted from now. Anything else goes to the gateway as a time, to be checked there. */
function timeOf(text: string): string {
  const [, count, unit] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  if (!unit) return text;
  return new Date(Date.now() + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();
}

function describe({ id, agent, tools, zone, maxSpeed, until, by }: Grant): string {
  const terms = [zone && `within ${zone}`, maxSpeed && `under ${maxSpeed} m/s`, `until ${until}`];
  return `${id}  ${agent} may ${tools.join(", ")} ${terms.filter(Boolean).join(", ")} (by ${by})`;
}

export const register: Register = (program) => {
  const grant = program
    .command("grant")
    .description("let an agent move the robot with no approval");
  grant
    .command("add <agent>")
    .description("give a standing grant, as the operator in INTERLOCK_TOKEN")
    .requiredOption("--tools <a,b>", "the tools that it covers", commaList)
    .requiredOption("--until <time>", "such as 8h, or 2027-01-31T18:00:00Z", timeOf)
    .option("--zone <name>", "only inside this zone")
    .option("--max-speed <m/s>", "only under this speed", decimal)
    .action(async (agent: string, terms, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      const added = await call<Grant>(folder, "/grants", { body: { agent, ...terms } });
      print(added, describe(added));
    });
  grant
    .command("list")
    .description("list the grants in force")
    .action(async (_, command) => {
      const { folder, print } = contextOf(command);
      const grants = await call<Grant[]>(folder, "/grants");
      print(grants, grants.map(describe).join("\n") || "No grant is in force.");
    });
  grant
    .command("revoke <id>")
    .description("end a grant, and any motion that runs under it")
    .action(async (id: string, _, command) => {
      const { folder, print } = contextOf(command);
      requireToken();
      print(
        await call(folder, `/grants/${encodeURIComponent(id)}`, { method: "DELETE" }),
        "Revoked.",
      );
    });
};
