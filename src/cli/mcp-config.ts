import { resolve } from "node:path";
import { packagePath } from "../config/paths.js";
import type { Invitation } from "../protocol/invitation.js";

export interface McpAddress {
  session?: string;
  wait?: number;
}

type Command = { command: string; args: string[] };
type Http = { url: string; headers: Record<string, string> };

interface ClientFormat {
  /** Where its config goes. */
  file: string;
  /** The keys that lead to its servers. */
  path: string[];
  /** Absent if it can only start a command. */
  http?(http: Http): object;
  command?(command: Command): object;
}

const FORMATS = {
  stdio: { file: "the config of any client that starts commands", path: ["mcpServers"] },
  "claude-desktop": { file: "claude_desktop_config.json", path: ["mcpServers"] },
  "claude-code": {
    file: ".mcp.json",
    path: ["mcpServers"],
    http: (to) => ({ type: "http", ...to }),
  },
  codex: {
    file: "~/.codex/config.toml",
    path: ["mcp_servers"],
    http: ({ url, headers }) => ({ url, http_headers: headers }),
  },
  cursor: { file: "~/.cursor/mcp.json", path: ["mcpServers"], http: (to) => to },
  openclaw: {
    file: "~/.openclaw/openclaw.json",
    path: ["mcp", "servers"],
    // Without `transport` it tries the older SSE protocol.
    http: (to) => ({ transport: "streamable-http", ...to }),
  },
  "qwen-code": {
    file: "~/.qwen/settings.json",
    path: ["mcpServers"],
    http: ({ url, headers }) => ({ httpUrl: url, headers }),
  },
  vscode: {
    file: ".vscode/mcp.json",
    path: ["servers"],
    http: (to) => ({ type: "http", ...to }),
    command: (command) => ({ type: "stdio", ...command }),
  },
} satisfies Record<string, ClientFormat>;

export type McpClient = keyof typeof FORMATS;
export const MCP_CLIENTS = Object.keys(FORMATS);

export function mcpUrl({ direct, session }: Invitation, address: McpAddress): URL {
  const url = new URL(direct.mcp);
  for (const [key, value] of Object.entries({ session, ...address })) {
    if (value !== undefined) url.searchParams.set(key, String(value));
  }
  return url;
}

/** What to paste into a client, so that it joins as the agent of a connection file. */
export function mcpConfig(
  client: McpClient,
  file: string,
  invitation: Invitation,
  address: McpAddress = {},
): { value: object; text: string } {
  const format: ClientFormat = FORMATS[client];
  const { password, ca } = invitation.direct;
  const flags = Object.entries(address).flatMap(([key, value]) => [`--${key}`, String(value)]);
  // Whole paths, because a desktop program starts its servers without the shell's PATH.
  const args = [packagePath("dist/cli/main.js"), "mcp", resolve(file), ...flags];
  const command = { command: process.execPath, args };
  const http = {
    url: mcpUrl(invitation, address).href,
    headers: { Authorization: `Bearer ${password}` },
  };
  // No client's config has a place for the gateway's own authority, but the command reads it.
  const overHttp = ca ? undefined : format.http?.(http);
  const server = overHttp ?? format.command?.(command) ?? command;
  const keys = [...format.path, invitation.robot];
  const value = keys.reduceRight((inner, key) => ({ [key]: inner }), server);
  const config = format.file.endsWith(".toml")
    ? toml(keys, server)
    : JSON.stringify(value, null, 2);
  const note = overHttp ? "It holds the password" : "Its paths are this machine's";
  return { value, text: `Add this to ${format.file}. ${note}.\n\n${config}` };
}

/** One table. TOML reads JSON's strings and lists as they are. */
function toml(keys: string[], table: object): string {
  const key = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  const pairs = (of: object): string[] =>
    Object.entries(of).map(([name, value]) => {
      const isTable = typeof value === "object" && !Array.isArray(value);
      return `${key(name)} = ${isTable ? `{ ${pairs(value).join(", ")} }` : JSON.stringify(value)}`;
    });
  return [`[${keys.map(key).join(".")}]`, ...pairs(table)].join("\n");
}
