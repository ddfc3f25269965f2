import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import { Refusal } from "../protocol/problem.js";

export interface Listener {
  /** host:port, with the port that was really taken. */
  authority: string;
  close(): Promise<void>;
}

/** `section` is the config key of the address, for the error. */
export async function listen(
  server: Server,
  section: string,
  { host, port }: { host: string; port: number },
): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(server.listen(port, host), "listening").catch((error: Error) => {
    throw new Refusal("unavailable", `${section}.port: cannot listen: ${error.message}`);
  });
  return {
    authority: `${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), "close");
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
