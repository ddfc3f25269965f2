import { isIP } from "node:net";
import * as z from "zod";

export interface ListenerConfig {
  host: string;
  port: number;
  tls?: boolean;
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

export function usesTls({ host, tls }: ListenerConfig): boolean {
  return tls ?? !isLoopback(host);
}

const hostName = z
  .string()
  .refine((host) => isIP(host) > 0 || z.hostname().safeParse(host).success, {
    error: "expected a host name or an IP address",
  });

const listener = (port: number) =>
  z
    .strictObject({
      host: hostName
        .default("127.0.0.1")
        .describe("The address to listen on. 0.0.0.0 means all addresses"),
      port: z.int().min(0).max(65_535).default(port).describe("The port. 0 picks a free one"),
      tls: z
        .boolean()
        .optional()
        .describe(
          "Whether to use TLS. On any address but loopback, it is on and cannot be turned off",
        ),
    })
    .refine((config) => usesTls(config) || isLoopback(config.host), {
      path: ["tls"],
      error: "a listener off loopback needs TLS",
    })
    .prefault({});

const file = (description: string) => z.string().min(1).optional().describe(description);

const isPaired = ({ certFile, keyFile }: { certFile?: string; keyFile?: string }) =>
  !certFile === !keyFile;
const UNPAIRED = { path: ["keyFile"], error: "certFile and keyFile go together" };

export const networkSections = {
  mqtt: listener(1883),
  web: listener(8080),
  tls: z
    .strictObject({
      names: z
        .array(hostName)
        .default([])
        .describe(
          "Further names or addresses of this computer, for its certificate. Connection files use the first",
        ),
      certFile: file("The site's own certificate chain, in place of the gateway's"),
      keyFile: file("Its private key, mode 0600"),
      caFile: file(
        "The authority that signed it, for connection files. A public one is not needed",
      ),
    })
    .refine(isPaired, UNPAIRED)
    .prefault({}),
  upstream: z
    .strictObject({
      url: z
        .string()
        .regex(/^mqtts?:\/\/[^\s/@]+\/?$/, "expected mqtts://host:port, with no user or password")
        .refine((url) => URL.canParse(url), "expected mqtts://host:port")
        .describe("The site's MQTT 5 broker"),
      username: z.string().optional().describe("This robot's login there"),
      passwordFile: file("A file with its password, mode 0600"),
      caFile: file("The authority behind the broker's certificate, unless it is a public one"),
      certFile: file("A client certificate, if the broker asks for one"),
      keyFile: file("Its private key, mode 0600"),
    })
    .refine(isPaired, UNPAIRED)
    .optional()
    .describe("Connects the gateway to the site's MQTT broker"),
};
