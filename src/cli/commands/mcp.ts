import { Option } from "commander";
import { contextOf, decimal, type Register } from "../command.js";
import { MCP_CLIENTS, mcpConfig, mcpUrl } from "../mcp-config.js";

export const register: Register = (program) => {
  program
    .command("mcp <connection-file>")
    .description("serve a gateway's MCP on stdin and stdout, for an assistant that starts commands")
    .option("--session <id>", "instead of the file's session")
    .option("--wait <seconds>", 'until a long call is answered "pending"; 45 by default', decimal)
    .addOption(
      new Option("--config <client>", "only print what to paste into a client").choices(
        MCP_CLIENTS,
      ),
    )
    .action(async (file: string, { config, ...address }, command) => {
      const { readConnectionFile } = await import("../../client/connection-file.js");
      const invitation = await readConnectionFile(file);
      if (config) {
        const { value, text } = mcpConfig(config, file, invitation, address);
        return contextOf(command).print(value, text);
      }
      const { relayStdio } = await import("../mcp-relay.js");
      await relayStdio(mcpUrl(invitation, address), invitation.direct);
    });
};
