import * as z from "zod";
import { Refusal } from "../../protocol/problem.js";
import { originOf } from "../../router/message.js";
import type { Router } from "../../router/router.js";
import { Notes } from "../context/notes.js";
import { notify, operation } from "../service.js";
import type { Negotiations } from "./negotiations.js";
import { MAX_OPTIONS } from "./topic.js";

const text = z.string().min(1).max(200);
const texts = z.array(text).max(MAX_OPTIONS);

const openSchema = z.strictObject({ with: z.string(), subject: text, options: texts.min(1) });
const preferencesSchema = z.strictObject({
  subject: text,
  /** Best first. What is not listed comes last. */
  prefer: texts.default([]),
  never: texts.default([]),
});

const noteFor = (subject: string) => `preferences for ${subject}`;

/** Lets two members negotiate over any list of options, such as the times of a meeting. */
export function addChoices(router: Router, negotiations: Negotiations): void {
  const { records } = router;
  negotiations.addTopic<string[], string>("choice", {
    option: text,
    brief: ({ terms }) => ({ options: terms }),
    isPossible: ({ terms }, option) => terms.includes(option),
    stance({ parties, subject, terms }, side) {
      const { agent, cause } = parties[side];
      const stated = new Notes(records, agent, cause.session).get(noteFor(subject));
      const { prefer, never } = preferencesSchema.safeParse(stated).data ?? {};
      if (!prefer || !never) return undefined;
      const ranked = prefer.filter((option) => terms.includes(option));
      const worth = (option: string) =>
        ranked.includes(option) ? 1 - ranked.indexOf(option) / ranked.length : 0;
      return {
        wishes: terms,
        worth: (option) => (never.includes(option) ? undefined : worth(option)),
      };
    },
    lastResorts: ({ terms }) => [
      ...terms.map((option) => ({ label: option, option })),
      { label: "None of these", option: null },
    ],
    describe: (_, option) => option ?? "none of the options",
    settle(_tx, { origin, parties }, result) {
      const content = { type: "negotiation.result", body: { outcome: "succeeded", result } };
      negotiations.port.reply(origin, content);
      notify(router, negotiations.port, { ...content, to: parties[1].agent, cause: origin });
    },
  });

  Object.assign(negotiations.operations, {
    "negotiation.open": operation(openSchema, ({ with: other, subject, options }, message, tx) => {
      const { from, session } = message;
      if (other === from || !records.sessions.get(session)?.members.has(other)) {
        throw new Refusal("not_a_member", `with: expected another member of "${session}"`);
      }
      const cause = originOf(message);
      negotiations.open(tx, {
        topic: "choice",
        subject,
        terms: [...new Set(options)],
        parties: [
          { agent: from, cause },
          { agent: other, cause },
        ],
      });
    }),
    "negotiation.preferences": operation(preferencesSchema, (body, { from, session }, tx) => {
      new Notes(records, from, session).put(tx, noteFor(body.subject), body);
      return { subject: body.subject };
    }),
  });
}
