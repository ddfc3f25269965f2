import { Refusal } from "../../protocol/problem.js";
import { contextOf, type Register } from "../command.js";

const certificates = () => import("../../identity/tls/certificates.js");

export const register: Register = (program) => {
  const tls = program.command("tls").description("manage the listeners' certificate");
  tls
    .command("authority")
    .description("print the certificate that browsers and agents should trust")
    .action(async (_, command) => {
      const { folder, config, print } = contextOf(command);
      const setup = { folder, config: await config() };
      const { authorityCertificate, ensureCertificate, needsCertificate } = await certificates();
      if (!needsCertificate(setup.config)) throw new Refusal("not_found", "no listener uses TLS");
      await ensureCertificate(setup);
      const pem = authorityCertificate(setup);
      if (!pem) throw new Refusal("not_found", "tls.certFile is set, and tls.caFile is not");
      print({ pem }, pem.trim());
    });
  tls
    .command("renew")
    .description("issue a new key and certificate, which a running gateway takes up")
    .action(async (_, command) => {
      const { folder, config, print } = contextOf(command);
      const setup = { folder, config: await config() };
      if (setup.config.tls.certFile) {
        throw new Refusal("conflict", "tls.certFile is the site's own: replace that file");
      }
      const { issueCertificate, serverCredentials } = await certificates();
      await issueCertificate(setup);
      const { subjectAltName, fingerprint256 } = serverCredentials(setup).certificate;
      print({ names: subjectAltName, fingerprint: fingerprint256 }, `Issued: ${subjectAltName}`);
    });
};
