import { connectAsync } from "mqtt";
import { nameSchema } from "../protocol/envelope.js";
import { PRESENCE, presenceTopic, robotOf } from "../protocol/upstream/topics.js";
import type { DialerOptions } from "./dialer.js";
import type { FleetRobot } from "./transport.js";

/** MQTT does not mark the last retained message, so a pause this long is taken for the end. */
const QUIET_MS = 250;
const LONGEST_MS = 5000;

/** The robots that have ever announced themselves at a broker, by id. */
export async function listRobots(
  url: string,
  login: DialerOptions["login"],
): Promise<FleetRobot[]> {
  const client = await connectAsync(url, { ...login, reconnectPeriod: 0 }, false);
  const robots = new Map<string, boolean>();
  try {
    await new Promise<void>((resolve, reject) => {
      let quiet: NodeJS.Timeout | undefined;
      setTimeout(resolve, LONGEST_MS).unref();
      client.on("error", reject).on("message", (topic, payload) => {
        robots.set(robotOf(topic), payload.toString() === PRESENCE.online);
        quiet?.refresh();
      });
      client.subscribeAsync(presenceTopic("+")).then(() => {
        quiet = setTimeout(resolve, QUIET_MS);
      }, reject);
    });
  } finally {
    client.end(true);
  }
  return [...robots]
    .filter(([id]) => nameSchema.safeParse(id).success)
    .map(([id, online]) => ({ id, online }))
    .sort((a, b) => a.id.localeCompare(b.id));
}
