import type { WebhookConfig } from "../../config/sections/page.js";

export interface Notice {
  robot: string;
  title: string;
  text: string;
  link: string;
}

const plain = (text: string) => ({ type: "plain_text", text, emoji: false });

/** Each puts agents' words where the service reads no markup. */
const TEMPLATES = {
  ntfy: { title: "{{robot}}: {{title}}", message: "{{text}}", click: "{{link}}" },
  slack: {
    text: "{{robot}}: {{title}}",
    mrkdwn: false,
    blocks: [
      { type: "section", text: plain("{{robot}}: {{title}}\n{{text}}") },
      { type: "section", text: { type: "mrkdwn", text: "<{{link}}|Open in Interlock>" } },
    ],
  },
  feishu: {
    msg_type: "post",
    content: {
      post: {
        en_us: {
          title: "{{robot}}: {{title}}",
          content: [
            [{ tag: "text", text: "{{text}}" }],
            [{ tag: "a", text: "Open in Interlock", href: "{{link}}" }],
          ],
        },
      },
    },
  },
  custom: {},
};

/** Slack and Feishu read mentions and links in angle brackets, wherever a template puts them. */
const withoutTags = (text: string) => text.replaceAll("<", "‹").replaceAll(">", "›");

/** The template is filled in as values, once, so no text can change its shape or add a field. */
export function webhookRequest({ service, url, template }: WebhookConfig, notice: Notice) {
  const inert = service === "ntfy" ? String : withoutTags;
  const fields = { ...notice, title: inert(notice.title), text: inert(notice.text) };
  const fill = (_: string, value: unknown) =>
    typeof value === "string"
      ? value.replace(/{{(robot|title|text|link)}}/g, (_, field: keyof Notice) => fields[field])
      : value;
  const shape = template ?? TEMPLATES[service];
  if (service !== "ntfy") return { url, body: JSON.stringify(shape, fill) };
  // ntfy takes JSON at its root, with the topic in the body.
  const root = new URL(url);
  const path = root.pathname.split("/").filter(Boolean);
  const topic = path.pop();
  root.pathname = path.join("/");
  return { url: root.href, body: JSON.stringify({ topic, ...shape }, fill) };
}
