import { isIP } from "node:net";
import { z } from "zod";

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
      host: hostName.default("127.0.0.1").describe("The address to listen on; 0.0.0.0 is all"),
      port: z.int().min(0).max(65_535).default(port).describe("0 picks a free one"),
      tls: z.boolean().optional().describe("On by default, and required, off loopback"),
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
        .describe("More names or addresses that the box is reached by; invitations use the first"),
      certFile: file("The site's own certificate chain, in place of the gateway's"),
      keyFile: file("Its private key, mode 0600"),
      caFile: file("The authority behind it, for invitations, unless it is a public one"),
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
      passwordFile: file("Holds its password, mode 0600"),
      caFile: file("The authority behind the broker's certificate, unless it is a public one"),
      certFile: file("A client certificate, if the broker asks for one"),
      keyFile: file("Its private key, mode 0600"),
    })
    .refine(isPaired, UNPAIRED)
    .optional()
    .describe("Dial out to a broker that a fleet shares"),
};
