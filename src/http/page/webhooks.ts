import type { WebhookConfig } from "../../config/sections/page.js";
import { limitsInWords } from "../../missions/limits.js";
import type { MissionSummary } from "../../protocol/mission.js";
import { quoteInWords } from "../../protocol/quote.js";
import { RateLimiter } from "../../router/rate-limiter.js";
import type { Services } from "../services.js";
import { checkWebhookLinks, pageAddress } from "./address.js";
import { webhookRequest } from "./webhook-body.js";

const TIMEOUT_MS = 5000;
const TITLE_CHARACTERS = 120;
const TEXT_CHARACTERS = 500;

/** `fragment` leads to the item on the page. A link never logs anyone in. */
interface News {
  title: string;
  text: string;
  fragment: string;
}

/** Tells people who are away from the page about each new card and inbox item. */
export function notifyWebhooks(services: Services): void {
  const { config, gateway, router, log } = services;
  for (const { name, detail, fix } of checkWebhookLinks(config)) {
    if (fix) log.warn({ fix }, `${name}: ${detail}`);
  }
  for (const [index, settings] of config.page.webhooks.entries()) {
    const webhook = new Webhook(services, settings, index);
    gateway.approvals.on("added", ({ key, requesters, steps, mission }) =>
      webhook.announce({
        title: `${requesters.map(({ id, owner }) => `${id} (${owner})`).join(" via ")} asks`,
        text: mission ? missionInWords(mission) : steps.map(({ summary }) => summary).join("; "),
        fragment: `#card=${key}`,
      }),
    );
    router.inbox.on("added", ({ id, title, text, quotes, from }) => {
      const said = quotes?.map(quoteInWords).join(" ") || text || `From ${from}`;
      webhook.announce({ title, text: said, fragment: `#card=${id}` });
    });
  }
}

/** The limits come first, because a long outline is cut off. */
function missionInWords({ name, limits, outline }: MissionSummary): string {
  const parts = [name ? `The mission ${name}` : "A mission", ...limitsInWords(limits)];
  return `${parts.join(". ")}. Outline: ${outline.map(({ text }) => text).join("; ")}`;
}

function oneLine(text: string, length: number): string {
  const line = text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, " ");
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed();
}

class Webhook {
  private readonly limiter: RateLimiter;
  private readonly headers: Headers;
  /** Set while news that was held back, or failed to arrive, waits to be summed up. */
  private summary: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: Services,
    private readonly settings: WebhookConfig,
    private readonly index: number,
  ) {
    const { perMinute } = settings;
    // This also loads Node's HTTP client now, rather than while a motion's lease is at stake.
    this.headers = new Headers(settings.headers);
    if (!this.headers.has("content-type")) this.headers.set("content-type", "application/json");
    this.limiter = new RateLimiter(services.records.clock, perMinute / 60, Math.max(1, perMinute));
  }

  announce(news: News): void {
    if (this.summary || !this.limiter.allows("")) this.sumUpLater();
    else void this.post(news);
  }

  private sumUpLater(): void {
    this.summary ??= setTimeout(() => {
      const { gateway, router, records } = this.services;
      this.summary = undefined;
      if (!records.store.db.open) return;
      const count = gateway.approvals.size + router.inbox.size;
      const title = count === 1 ? "1 item needs a person" : `${count} items need a person`;
      if (count > 0) this.announce({ title, text: "They wait in the inbox.", fragment: "" });
    }, 60_000 / this.settings.perMinute).unref();
  }

  private async post({ title, text, fragment }: News): Promise<void> {
    const { services, settings } = this;
    try {
      const { url, body } = webhookRequest(settings, {
        robot: services.config.robot.id,
        title: oneLine(title, TITLE_CHARACTERS),
        text: oneLine(text, TEXT_CHARACTERS),
        link: `${pageAddress(services)}/${fragment}`,
      });
      const response = await fetch(url, {
        method: "POST",
        headers: this.headers,
        body,
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const answer = await response.text();
      // Feishu reports a failure with status 200 and a code.
      const code = settings.service === "feishu" && response.ok && JSON.parse(answer).code;
      if (!response.ok || code) this.failed(code ? `code ${code}` : `status ${response.status}`);
    } catch (error) {
      const { name, cause } = error as Error & { cause?: { code?: string } };
      this.failed(cause?.code ?? name);
    }
  }

  /** The address is a secret, so the log names the webhook by its place in the config. */
  private failed(cause: string): void {
    this.services.log.warn({ webhook: `page.webhooks.${this.index}`, cause }, "a webhook failed");
    this.sumUpLater();
  }
}
