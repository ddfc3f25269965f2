import { createServer as createHttpServer, type RequestListener } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer, type Socket } from "node:net";
import { createServer as createTlsServer, Server as TlsServer } from "node:tls";
import type { Logger } from "pino";
import { usesTls } from "../config/sections/network.js";
import { listenerUrl, notePorts } from "../identity/tls/addresses.js";
import {
  ensureCertificate,
  needsCertificate,
  serverCredentials,
  type TlsSetup,
} from "../identity/tls/certificates.js";
import { problemOf } from "../protocol/problem.js";
import { type Listener, listen } from "./listener.js";

const RENEW_CHECK_MS = 5000;
const HANDSHAKE_TIMEOUT_MS = 10_000;

type Credentials = { key: string; cert: string };

/** Opens the MQTT and web ports. */
export async function listenOnNetwork(
  setup: TlsSetup & { log: Logger },
  onMqtt: (socket: Socket) => void,
  onWeb: RequestListener,
) {
  const { config, folder } = setup;
  const credentials = needsCertificate(config) ? await currentCredentials(setup) : undefined;
  const secure = { ...credentials, handshakeTimeout: HANDSHAKE_TIMEOUT_MS };
  const servers = {
    mqtt: usesTls(config.mqtt) ? createTlsServer(secure, onMqtt) : createServer(onMqtt),
    web: usesTls(config.web) ? createHttpsServer(secure, onWeb) : createHttpServer(onWeb),
  };
  const mqtt = await listen(servers.mqtt, "mqtt", config.mqtt);
  const web = await listen(servers.web, "web", config.web).catch(async (error) => {
    await mqtt.close();
    throw error;
  });
  const ports = { mqtt: portOf(mqtt), web: portOf(web) };
  notePorts(folder, config, ports);
  const secured = Object.values(servers).filter((server) => server instanceof TlsServer);
  // A handshake that times out is reported, but its socket is left open.
  for (const server of secured) server.on("tlsClientError", (_, socket) => socket.destroy());
  const renewal = credentials && keepRenewed(setup, credentials, secured);
  return {
    urls: {
      mqtt: listenerUrl(config, "mqtt", ports.mqtt),
      web: listenerUrl(config, "web", ports.web),
    },
    close() {
      clearInterval(renewal);
      return Promise.all([mqtt.close(), web.close()]);
    },
  };
}

function portOf({ authority }: Listener): number {
  return Number(authority.split(":").at(-1));
}

async function currentCredentials(setup: TlsSetup): Promise<Credentials> {
  await ensureCertificate(setup);
  const { key, cert } = serverCredentials(setup);
  return { key, cert };
}

/** Takes up a new address or a replaced file without a restart. Open connections stay open. */
function keepRenewed(setup: TlsSetup & { log: Logger }, inUse: Credentials, servers: TlsServer[]) {
  let lastFault: string | undefined;
  return setInterval(async () => {
    try {
      const current = await currentCredentials(setup);
      lastFault = undefined;
      if (current.cert === inUse.cert) return;
      for (const server of servers) server.setSecureContext(current);
      inUse = current;
      setup.log.info("the listeners have a new certificate");
    } catch (error) {
      const { reason } = problemOf(error);
      if (reason !== lastFault) setup.log.warn({ reason }, "keeping the certificate in use");
      lastFault = reason;
    }
  }, RENEW_CHECK_MS);
}
