import { existsSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { invite } from "../identity/invitation.js";
import type { Records } from "../identity/records.js";
import type { RoleInput } from "../identity/roles.js";
import { ensureCertificate, readPublicFile } from "../identity/tls/certificates.js";
import { nameSchema } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import type { Context } from "./command.js";
import { gatewaySetup, requireKnownNames } from "./gateway-setup.js";
import { MCP_CLIENTS, type McpClient, mcpConfig } from "./mcp-config.js";
import { changeRecords } from "./records.js";

export interface InviteOptions {
  id: string;
  /** For a new agent. */
  role?: Omit<RoleInput, "type">;
  session?: string;
  out?: string;
  brokerUser?: string;
  brokerPasswordFile?: string;
  /** The client whose config is printed. */
  mcp?: McpClient;
}

/** The file and the new credentials come about together, or neither does. */
export async function writeInvitation(context: Context, options: InviteOptions): Promise<void> {
  const { id, role, session, brokerUser, brokerPasswordFile, mcp } = options;
  const setup = { folder: context.folder, config: await context.config() };
  const file = resolve(options.out ?? `${id}.interlock.json`);
  if (existsSync(file)) throw new Refusal("conflict", `${file} exists; name another with --out`);
  const brokerLogin = {
    username: brokerUser,
    password:
      brokerPasswordFile && readPublicFile("--broker-password-file", brokerPasswordFile).trim(),
  };
  const running = await gatewaySetup(context);
  await ensureCertificate(setup);
  let written = false;
  const invitation = await changeRecords(context.folder, (records, by) => {
    requireKnownNames(role ?? {}, running, records);
    const password = newPassword(records, options, by);
    if (session !== undefined) seat(records, session, id, by);
    const invitation = invite(
      setup,
      records,
      { agent: id, password, session, brokerLogin },
      running,
    );
    records.audit.record("agent.invited", by, { id, via: invitation.via });
    const text = `${JSON.stringify(invitation, null, 2)}\n`;
    writeFileSync(file, text, { mode: 0o600, flag: "wx", flush: true });
    written = true;
    return invitation;
  }).catch((error) => {
    if (written) rmSync(file);
    throw error;
  });
  const replaced = role ? "" : " Its earlier password and files no longer work.";
  const config = mcpConfig(mcp ?? "stdio", file, invitation);
  const lines = [
    `Wrote ${file}. Whoever has it is ${id}.${replaced}\n`,
    `An assistant can join over MCP. ${config.text}\n`,
    "For another client or machine, run there: interlock mcp FILE --config CLIENT",
    `The clients are ${MCP_CLIENTS.join(", ")}.`,
  ];
  context.print({ id, file, via: invitation.via, mcp: config.value }, lines.join("\n"));
}

function newPassword({ roles }: Records, { id, role }: InviteOptions, by: string): string {
  if (role?.owner !== undefined) return roles.addRemote(role, by);
  if (!roles.get(id)) throw new Refusal("not_found", `there is no agent "${id}"; give --owner`);
  if (role) throw new Refusal("conflict", `${id} exists, and an invitation cannot change its role`);
  return roles.rotate(id, by);
}

function seat({ sessions }: Records, id: string, agent: string, by: string): void {
  parseOrRefuse(nameSchema, id, "invalid_args");
  if (!sessions.get(id)) sessions.add({ id, members: [agent] }, by);
  else if (!sessions.admits(id, agent)) sessions.join(id, agent, by);
}
