import { Router } from "express";
import * as z from "zod";
import type { Site } from "../../gateway/site.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { operatorOf } from "../auth.js";

const name = z.string().min(1).max(256);
const entrySchema = z.strictObject({ kind: z.enum(["places", "zones"]), name });
const changeSchema = entrySchema.extend({
  value: z.unknown(),
  was: z.strictObject({ name, value: z.unknown() }).nullable().optional(),
});

export type SiteChange = z.infer<typeof changeSchema>;

/** Changes to places and zones. */
export function siteApi(site: Pick<Site, "save" | "usesOf">): Router {
  return Router()
    .put("/site", async ({ body }, response) => {
      const { kind, name, value, was } = parseOrRefuse(changeSchema, body, "invalid_args");
      await site.save(kind, name, value, operatorOf(response), was);
      response.json({ saved: true });
    })
    .get("/site/uses", ({ query }, response) => {
      const { kind, name } = parseOrRefuse(entrySchema, query, "invalid_args");
      response.json(site.usesOf(kind, name));
    });
}
