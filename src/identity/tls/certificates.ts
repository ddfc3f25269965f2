import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { type GatewayFolder, packagePath } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import { usesTls } from "../../config/sections/network.js";
import { Refusal } from "../../protocol/problem.js";
import { boxNames } from "./addresses.js";

export interface TlsSetup {
  folder: GatewayFolder;
  config: Pick<Config, "robot" | "mqtt" | "web" | "tls">;
}

/** Each holds a private key with its certificate, so that the two are replaced in one step. */
export function ownFiles(folder: GatewayFolder) {
  return { authority: join(folder.keys, "authority.pem"), server: join(folder.keys, "server.pem") };
}

export function needsCertificate({ mqtt, web }: TlsSetup["config"]): boolean {
  return usesTls(mqtt) || usesTls(web);
}

export function covers(certificate: X509Certificate, name: string): boolean {
  return !!(isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name));
}

/** `setting` names it in the error. */
export function readPublicFile(setting: string, file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new Refusal("not_found", `${setting}: ${(error as Error).message}`);
  }
}

export function readSecretFile(setting: string, file: string): string {
  const text = readPublicFile(setting, file);
  // The group may read it, which is how Debian shares keys with services.
  if (statSync(file).mode & 0o007) {
    throw new Refusal("not_permitted", `${setting}: anyone can open ${file}; run chmod 600 on it`);
  }
  return text;
}

/** What the listeners present: the site's certificate, or else the gateway's own. */
export function serverCredentials({ folder, config: { tls } }: TlsSetup) {
  const { server } = ownFiles(folder);
  const key = readSecretFile("tls.keyFile", tls.keyFile ?? server);
  const cert = tls.certFile ? readPublicFile("tls.certFile", tls.certFile) : key;
  try {
    const certificate = new X509Certificate(cert);
    if (certificate.checkPrivateKey(createPrivateKey(key))) return { key, cert, certificate };
  } catch (error) {
    const cause = (error as Error).message;
    throw new Refusal("invalid_args", `tls: expected a certificate and a key in PEM (${cause})`);
  }
  throw new Refusal("invalid_args", "tls.keyFile: it is not the key of tls.certFile");
}

/** What a client must trust, in PEM. Undefined for a site certificate from a public authority. */
export function authorityCertificate({ folder, config: { tls } }: TlsSetup): string | undefined {
  if (tls.certFile) return tls.caFile && certificatesIn("tls.caFile", tls.caFile);
  return certificatesIn("tls", ownFiles(folder).authority);
}

/** The certificates alone: the file may hold a private key too, and this text is handed out. */
export function certificatesIn(setting: string, file: string): string {
  const blocks = readPublicFile(setting, file).match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  if (!blocks) throw new Refusal("invalid_args", `${setting}: ${file} holds no PEM certificate`);
  return `${blocks.join("\n")}\n`;
}

/** Issues the gateway's own certificate if it is needed and missing, or lacks one of the names. */
export async function ensureCertificate(setup: TlsSetup): Promise<void> {
  const { folder, config } = setup;
  if (!needsCertificate(config) || config.tls.certFile) return;
  const { server } = ownFiles(folder);
  const current = existsSync(server) && new X509Certificate(readFileSync(server));
  if (!current || !boxNames(config).every((name) => covers(current, name))) {
    await issueCertificate(setup);
  }
}

/** In a worker, because loading the library would stall the hub's lease and stay in its memory. */
export async function issueCertificate({ folder, config }: TlsSetup): Promise<void> {
  const workerData = { files: ownFiles(folder), robot: config.robot.id, names: boxNames(config) };
  const main = packagePath("dist/identity/tls/issue-main.js");
  await once(new Worker(main, { workerData, execArgv: [] }), "exit");
}
