import type { Config } from "../config/schema.js";
import type { Invitation } from "../protocol/invitation.js";
import { publicKeyText } from "../protocol/upstream/signing.js";
import type { Records } from "./records.js";
import { configuredUrl } from "./tls/addresses.js";
import {
  authorityCertificate,
  certificatesIn,
  needsCertificate,
  type TlsSetup,
} from "./tls/certificates.js";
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
): Invitation {
  const { folder, config } = setup;
  const { upstream } = config;
  return {
    version: 1,
    robot: config.robot.id,
    agent,
    session: session ?? records.sessions.of(agent)[0]?.id,
    via: upstream ? "upstream" : "direct",
    direct: {
      url: configuredUrl(folder, config, "mqtt"),
      mcp: `${configuredUrl(folder, config, "web")}/mcp`,
      password,
      ca: needsCertificate(config) ? authorityCertificate(setup) : undefined,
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
