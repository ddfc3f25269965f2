// Runs as a worker: issues the server's certificate, and first the authority if there is none.
import "reflect-metadata";
import { createPrivateKey, KeyObject, randomUUID, webcrypto } from "node:crypto";
import { existsSync, linkSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { workerData } from "node:worker_threads";
import * as x509 from "@peculiar/x509";

const { files, robot, names } = workerData as {
  files: { authority: string; server: string };
  robot: string;
  names: string[];
};

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
/**
 * The box's clock may be anywhere, so no date is taken from it. An expiry would protect nothing:
 * whoever can read the server's key can read the authority's beside it.
 */
const ALWAYS = { notBefore: new Date(0), notAfter: new Date("9999-12-31T23:59:59Z") };

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

/** `place` puts the finished file where it belongs, so that no reader sees half of it. */
function save(
  file: string,
  key: webcrypto.CryptoKey,
  certificate: x509.X509Certificate,
  place: (from: string, to: string) => void,
): void {
  const pem = KeyObject.from(key).export({ type: "pkcs8", format: "pem" });
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, `${pem}${certificate.toString("pem")}\n`, { mode: 0o600, flush: true });
    place(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

async function makeAuthority(): Promise<void> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...ALWAYS,
    // Robots flashed from one image share an id, and a trust store tells authorities apart by name.
    name: [{ O: [`Interlock ${randomUUID().slice(0, 8)}`] }, { CN: [robot] }],
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  // A link never replaces an authority that another process made in the meantime.
  save(files.authority, keys.privateKey, certificate, linkSync);
}

async function makeServer(): Promise<void> {
  const pem = readFileSync(files.authority, "utf8");
  const authority = new x509.X509Certificate(pem.slice(pem.indexOf("-----BEGIN CERTIFICATE")));
  const secret = createPrivateKey(pem).export({ type: "pkcs8", format: "der" });
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    ...ALWAYS,
    subject: [{ CN: [robot] }],
    issuer: authority.subjectName,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey("pkcs8", secret, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
      ),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(authority.publicKey),
    ],
  });
  save(files.server, keys.privateKey, certificate, renameSync);
}

if (!existsSync(files.authority)) await makeAuthority();
await makeServer();
