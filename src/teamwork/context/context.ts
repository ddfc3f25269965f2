import * as z from "zod";
import type { Router } from "../../router/router.js";
import { hostService, operation } from "../service.js";
import { excerpt, firstPage } from "../text.js";
import { searchArchive } from "./archive.js";
import { Notes } from "./notes.js";
import { sessionContext } from "./summary.js";

const key = z.string().min(1).max(256);
const searchSchema = z.strictObject({
  text: z.string().max(256).default(""),
  from: z.string().optional(),
  task: z.string().optional(),
  before: z.int().optional(),
  limit: z.int().min(1).max(100).default(20),
});

/** The `context` service: both layers of context, for agents that run elsewhere. */
export function hostContext(router: Router): void {
  const { records } = router;
  hostService(router, "context", {
    "session.context": operation(z.strictObject({}), (_, { from, session }) =>
      sessionContext(router, session, { tokens: records.roles.get(from)?.contextTokens ?? 0 }),
    ),
    "session.search": operation(searchSchema, ({ text, from, task, ...page }, { session }) => {
      const words = text.toLowerCase().split(/\s+/);
      const found = searchArchive(router, session, {
        ...page,
        matches(conclusion) {
          const said = excerpt(conclusion.body, Number.POSITIVE_INFINITY).toLowerCase();
          return (
            (from ?? conclusion.from) === conclusion.from &&
            (task ?? conclusion.task) === conclusion.task &&
            words.every((word) => said.includes(word))
          );
        },
      });
      const conclusions = firstPage(found.conclusions);
      const isCut = conclusions.length < found.conclusions.length;
      return { conclusions, before: isCut ? conclusions.at(-1)?.seq : found.before };
    }),
    "note.put": operation(
      z.strictObject({ key, value: z.json() }),
      (body, { from, session }, tx) => {
        new Notes(records, from, session).put(tx, body.key, body.value);
        return { key: body.key };
      },
    ),
    "note.get": operation(z.strictObject({ key: key.optional() }), (body, { from, session }) => {
      const notes = new Notes(records, from, session);
      return body.key ? { key: body.key, value: notes.get(body.key) } : { keys: notes.keys() };
    }),
  });
}
