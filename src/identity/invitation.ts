import type { Config } from "../config/schema.js";
import type { Invitation } from "../protocol/invitation.js";
import type { GatewaySetup } from "../protocol/status.js";
import { publicKeyText } from "../protocol/upstream/signing.js";
import type { Records } from "./records.js";
import { configuredUrl } from "./tls/addresses.js";
import { authorityCertificate, certificatesIn, type TlsSetup } from "./tls/certificates.js";
import { enrol, robotSigningKey } from "./upstream-keys.js";

export interface Invitee {
  agent: string;
  /** The one that it has now. */
  password: string;
  session?: string;
  /** Its own login at the upstream broker. The robot's is never handed out. */
  brokerLogin?: { username?: string; password?: string };
}

/** Makes a connection file's content, with new upstream keys. Call it inside `store.write`. */
export function invite(
  setup: TlsSetup & { config: Pick<Config, "upstream"> },
  records: Records,
  { agent, password, session, brokerLogin }: Invitee,
  running: Partial<Pick<GatewaySetup, "robot" | "urls">> = {},
): Invitation {
  const { folder, config } = setup;
  const { upstream } = config;
  const urlOf = (section: "mqtt" | "web") =>
    running.urls?.[section] ?? configuredUrl(folder, config, section);
  const [url, web] = [urlOf("mqtt"), urlOf("web")];
  const usesTls = url.startsWith("mqtts:") || web.startsWith("https:");
  return {
    version: 1,
    robot: running.robot ?? config.robot.id,
    agent,
    session: session ?? records.sessions.of(agent)[0]?.id,
    via: upstream ? "upstream" : "direct",
    direct: {
      url,
      mcp: `${web}/mcp`,
      password,
      ca: usesTls ? authorityCertificate(setup) : undefined,
    },
    upstream: upstream && {
      url: upstream.url,
      ...brokerLogin,
      ca: upstream.caFile && certificatesIn("upstream.caFile", upstream.caFile),
      ...enrol(records, agent, password),
      robotKey: publicKeyText(robotSigningKey(folder)),
    },
  };
}
