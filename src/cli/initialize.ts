import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { loadConfig, openConfig, profileFile } from "../config/load.js";
import type { GatewayFolder } from "../config/paths.js";
import { createRecords } from "../identity/records.js";
import { ensureCertificate } from "../identity/tls/certificates.js";
import { Refusal } from "../protocol/problem.js";

/** Makes a gateway's folder from a profile. It never overwrites one. */
export async function initialize(
  folder: GatewayFolder,
  profile: string,
  overrides: string[],
): Promise<void> {
  const taken = [folder.config, folder.masterKey, folder.database].find((file) => existsSync(file));
  if (taken) throw new Refusal("conflict", `${taken} exists already; init overwrites nothing`);
  const file = profileFile(profile);
  const config = loadConfig(file, overrides);
  mkdirSync(folder.root, { recursive: true, mode: 0o700 });
  createRecords(folder).store.close();
  await ensureCertificate({ folder, config });
  writeFileSync(folder.config, openConfig(file, overrides).document.toString(), {
    mode: 0o600,
    flush: true,
  });
}
