import * as z from "zod";

const webUrl = z.url({ protocol: /^https?$/ });

const webhookSchema = z
  .strictObject({
    service: z
      .enum(["ntfy", "slack", "feishu", "custom"])
      .describe("The service, which decides the message's format"),
    url: webUrl
      .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "put the login in headers.authorization")
      .describe("The topic's or the incoming webhook's address"),
    headers: z
      .record(
        z.string().regex(/^[\w-]+$/, "expected a header's name"),
        z.string().regex(/^[ -~]*$/, "expected one line of ASCII"),
      )
      .default({})
      .describe("HTTP headers, such as `authorization`"),
    template: z
      .record(z.string(), z.unknown())
      .optional()
      .describe("A JSON body, whose texts may hold {{robot}}, {{title}}, {{text}} and {{link}}"),
    perMinute: z
      .number()
      .positive()
      .default(6)
      .describe("Announcements in a minute. Further items are summed up in one message"),
  })
  .refine(({ service, template }) => service !== "custom" || template, {
    path: ["template"],
    error: "a custom webhook needs one",
  })
  .refine(({ service, url }) => service !== "ntfy" || /\/\/[^/]+\/[^/?#]/.test(url), {
    path: ["url"],
    error: "expected the topic at its end",
  });

export type WebhookConfig = z.output<typeof webhookSchema>;

export const pageSections = {
  page: z
    .strictObject({
      url: webUrl.optional().describe("The page's address in links, if not the one it listens on"),
      shiftHours: z.number().positive().max(720).default(12).describe("Hours that a login lasts"),
      webhooks: z
        .array(webhookSchema)
        .max(8)
        .default([])
        .describe("Services that are told of each new inbox item"),
    })
    .prefault({}),
};
