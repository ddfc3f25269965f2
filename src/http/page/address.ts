import type { Config } from "../../config/schema.js";
import { isLocalOnly, isWildcard, listenerUrl } from "../../identity/tls/addresses.js";
import { type Finding, passed, warned } from "../../protocol/finding.js";
import type { Services } from "../services.js";

type PageConfig = Pick<Config, "mqtt" | "web" | "tls" | "page">;

/** Worked out each time, since a box often gets its address after the gateway has started. */
function addressOn(config: PageConfig, port: number): string {
  return (config.page.url ?? listenerUrl(config, "web", port)).replace(/\/+$/, "");
}

/** Where people reach the page, without a slash at the end. */
export function pageAddress({ config, urls }: Pick<Services, "config" | "urls">): string {
  return addressOn(config, Number(urls.web.split(":").at(-1)));
}

/** Whether a phone can open the links that webhooks carry. Nothing if there is no webhook. */
export function checkWebhookLinks(config: PageConfig): Finding[] {
  const { page, web } = config;
  const name = "webhook links";
  const { hostname } = new URL(addressOn(config, web.port));
  const cannot = (cause: string, fix: string) => [
    warned(name, `a phone cannot open them: ${cause}`, fix),
  ];
  if (page.webhooks.length === 0) return [];
  if (!page.url && isLocalOnly(web.host) && !isWildcard(web.host)) {
    return cannot(
      `the page listens only on ${web.host}`,
      "set web.host to 0.0.0.0, or page.url to the address of a proxy in front of it",
    );
  }
  if (!isLocalOnly(hostname)) return [passed(name, `they lead to ${hostname}`)];
  return cannot(
    `${hostname} leads nowhere from outside this box`,
    "connect the box to the phones' network, or set page.url to an address that they reach",
  );
}
