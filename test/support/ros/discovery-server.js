import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rosEnvironment } from "./environment.js";

/** The prefix that a client expects of the first server in its list. */
const PREFIX = "44.53.00.5f.45.50.52.4f.53.49.4d.41";

async function freePort() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  const { port } = socket.address();
  await once(socket.close(), "close");
  return port;
}

/**
 * Environments on loopback around a Fast DDS Discovery Server: that of the process which is the
 * server, that of a TurtleBot 4's services, and that of a client by its profiles file.
 */
export async function discoveryServer(domain, folder) {
  const env = rosEnvironment(domain);
  const port = await freePort();
  const locator = `<locator><udpv4><address>127.0.0.1</address><port>${port}</port></udpv4></locator>`;
  const profile = (name, { prefix = "", builtin = "" }) => {
    const file = join(folder, `${name}.xml`);
    const xml = readFileSync(env.FASTDDS_DEFAULT_PROFILES_FILE, "utf8");
    writeFileSync(
      file,
      xml.replace(/<builtin>.*<\/builtin>/s, `${prefix}<builtin>${builtin}</builtin>`),
    );
    const names = Object.keys(env).filter((key) => key.endsWith("PROFILES_FILE"));
    return { ...env, ...Object.fromEntries(names.map((key) => [key, file])) };
  };
  const protocol = (name) =>
    `<discovery_config><discoveryProtocol>${name}</discoveryProtocol></discovery_config>`;
  return {
    server: profile("server", {
      prefix: `<prefix>${PREFIX}</prefix>`,
      builtin: `${protocol("SERVER")}<metatrafficUnicastLocatorList>${locator}</metatrafficUnicastLocatorList>`,
    }),
    client: {
      ...profile("client", {}),
      ROS_DISCOVERY_SERVER: `127.0.0.1:${port}`,
      ROS_SUPER_CLIENT: "False",
    },
    clientByFile: profile("by-file", { builtin: protocol("CLIENT") }),
  };
}
