import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * For a server that binds it later, or again after a restart. It is below the ports that the
 * system hands out, so a test that runs alongside and listens on port 0 cannot get it meanwhile.
 */
export async function freePort() {
  const port = randomInt(12_000, 32_768);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}
