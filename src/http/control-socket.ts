import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { GatewayFolder } from "../config/paths.js";
import { socketPath } from "../config/socket-path.js";

/** How commands reach the running gateway: a socket in its folder, for those who can open that. */
export async function listenForCommands(folder: GatewayFolder, app: RequestListener) {
  // The folder is locked, so one that is there was left by a gateway that died.
  rmSync(folder.socket, { force: true });
  const server = createServer(app).listen(socketPath(folder));
  await once(server, "listening");
  chmodSync(folder.socket, 0o600);
  return {
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
