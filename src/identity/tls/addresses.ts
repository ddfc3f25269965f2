import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import type { GatewayFolder } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import { isLoopback, usesTls } from "../../config/sections/network.js";
import { Refusal } from "../../protocol/problem.js";

type Network = Pick<Config, "mqtt" | "web" | "tls">;
type Section = "mqtt" | "web";

export const isWildcard = (host: string) => host === "0.0.0.0" || host === "::";
const portsFile = (folder: GatewayFolder) => join(folder.root, "ports.json");

/** The bridges of Docker, libvirt, LXC and Kubernetes, and a Jetson's USB port. */
const PRIVATE_INTERFACE = /^(docker\d|br-[\da-f]{12}|virbr|lx[cd]br|cni|podman|l4tbr)/;

/** A robot's box often has a second network for its lidar, which has no route to anywhere. */
function defaultInterface(): string | undefined {
  try {
    return /^(\S+)\s+00000000\s/m.exec(readFileSync("/proc/net/route", "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/**
 * The one that others most likely reach comes first. IPv6 addresses are left out, because they
 * change by the day. `tls.names` can add one.
 */
function boxAddresses(): { address: string; isPrivate: boolean }[] {
  const routed = defaultInterface();
  return Object.entries(networkInterfaces())
    .flatMap(([name, addresses = []]) =>
      addresses
        .filter(({ family, internal }) => family === "IPv4" && !internal)
        .map(({ address }) => {
          const isPrivate = PRIVATE_INTERFACE.test(name) || address.startsWith("169.254.");
          return { address, isPrivate, rank: isPrivate ? 2 : Number(name !== routed) };
        }),
    )
    .sort((a, b) => a.rank - b.rank);
}

/** Whether a host, as a config or a URL writes it, means nothing to another device of the site. */
export function isLocalOnly(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, "");
  if (isLoopback(bare) || isWildcard(bare) || bare.endsWith(".localhost")) return true;
  return boxAddresses().some(({ address, isPrivate }) => isPrivate && address === bare);
}

/** Every name and address that the box can be reached by now. */
export function boxNames({ mqtt, web, tls }: Network): string[] {
  const host = hostname().toLowerCase();
  const own = /^[a-z\d][a-z\d.-]*$/.test(host) ? [host, `${host.split(".")[0]}.local`] : [];
  const listening = [mqtt.host, web.host].filter((address) => !isWildcard(address));
  const loopback = ["localhost", "127.0.0.1", "::1"];
  const addresses = boxAddresses().map(({ address }) => address);
  return [...new Set([...tls.names, ...own, ...listening, ...loopback, ...addresses])];
}

/** Where others reach a listener. */
export function listenerUrl(config: Network, section: Section, port: number): string {
  const listener = config[section];
  const named = usesTls(listener) ? config.tls.names[0] : undefined;
  const bound = isWildcard(listener.host)
    ? (boxAddresses()[0]?.address ?? "127.0.0.1")
    : listener.host;
  const host = named ?? bound;
  const scheme = `${section === "web" ? "http" : "mqtt"}${usesTls(listener) ? "s" : ""}`;
  return `${scheme}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Commands cannot tell from the config which port 0 turned out to be. */
export function notePorts(folder: GatewayFolder, config: Network, ports: Record<Section, number>) {
  if (config.mqtt.port !== 0 && config.web.port !== 0) return;
  try {
    writeFileSync(portsFile(folder), JSON.stringify(ports), { mode: 0o600 });
  } catch {
    // A full disk must not keep the gateway, and with it the stop, from starting.
  }
}

/** For a command: the listener's address by the config, or by the last run if its port is 0. */
export function configuredUrl(folder: GatewayFolder, config: Network, section: Section): string {
  if (config[section].port !== 0) return listenerUrl(config, section, config[section].port);
  if (!existsSync(portsFile(folder))) {
    throw new Refusal("unavailable", `${section}.port is 0: start the gateway first, or set it`);
  }
  return listenerUrl(config, section, JSON.parse(readFileSync(portsFile(folder), "utf8"))[section]);
}
