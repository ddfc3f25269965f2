import type { Services } from "../services.js";

/** Where people reach the page, without a slash at the end. */
export function pageAddress({ config, urls }: Pick<Services, "config" | "urls">): string {
  return (config.page.url ?? urls.web).replace(/\/+$/, "");
}
