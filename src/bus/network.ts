import { createServer as createHttpServer, type RequestListener } from "node:http";
import { createServer, type Socket } from "node:net";
import type { GatewayFolder } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import { listen } from "./listener.js";

/** Opens the MQTT and web ports. */
export async function listenOnNetwork(
  { config }: { config: Config; folder: GatewayFolder },
  onMqtt: (socket: Socket) => void,
  onWeb: RequestListener,
) {
  const mqtt = await listen(createServer(onMqtt), "mqtt", config.mqtt);
  const web = await listen(createHttpServer(onWeb), "web", config.web).catch(async (error) => {
    await mqtt.close();
    throw error;
  });
  return {
    urls: { mqtt: `mqtt://${mqtt.authority}`, web: `http://${web.authority}` },
    close: () => Promise.all([mqtt.close(), web.close()]),
  };
}
