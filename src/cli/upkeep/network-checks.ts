import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { type Listener, listen } from "../../bus/listener.js";
import type { GatewayFolder } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import { boxNames } from "../../identity/tls/addresses.js";
import {
  covers,
  needsCertificate,
  ownFiles,
  serverCredentials,
} from "../../identity/tls/certificates.js";
import { type Finding, failed, passed, warned } from "../../protocol/finding.js";
import { problemOf } from "../../protocol/problem.js";

const DAY_MS = 86_400_000;
const WARN_DAYS = 30;

/** Takes both ports as the gateway would, and gives them back. */
export async function checkPorts(config: Config): Promise<Finding[]> {
  const findings: Finding[] = [];
  const taken: Listener[] = [];
  for (const section of ["mqtt", "web"] as const) {
    const name = `${section} port`;
    try {
      taken.push(await listen(createServer(), section, config[section]));
      findings.push(passed(name, `${config[section].port} is free`));
    } catch (error) {
      const fix = `change ${section}.port or ${section}.host, or end what "ss -ltnp" shows there`;
      findings.push(failed(name, problemOf(error).reason, fix));
    }
  }
  await Promise.all(taken.map((listener) => listener.close()));
  return findings;
}

export function checkCertificate(folder: GatewayFolder, config: Config): Finding[] {
  const name = "certificate";
  if (!needsCertificate(config)) return [];
  const own = !config.tls.certFile;
  if (own && !existsSync(ownFiles(folder).server)) return [passed(name, "made at the next start")];
  const { certificate } = serverCredentials({ folder, config });
  const { validFrom, validTo } = certificate;
  const renew = own ? 'run "interlock tls renew"' : "have tls.certFile issued again";
  const daysLeft = (Date.parse(validTo) - Date.now()) / DAY_MS;
  if (Date.parse(validFrom) > Date.now()) {
    return [failed(name, `not valid until ${validFrom}`, "set this box's clock")];
  }
  if (daysLeft < 0) return [failed(name, `expired ${validTo}`, renew)];
  if (daysLeft < WARN_DAYS) return [warned(name, `expires ${validTo}`, renew)];
  // A site's certificate need not name every address of the box, only those that are handed out.
  const names = own ? boxNames(config) : config.tls.names;
  const missing = names.filter((one) => !covers(certificate, one));
  if (missing.length > 0) return [warned(name, `does not cover ${missing.join(", ")}`, renew)];
  return [passed(name, `valid until ${validTo}`)];
}
