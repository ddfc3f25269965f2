import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Router } from "express";
import * as z from "zod";
import { exportReplay } from "../history/export-replay.js";
import { historyOutcomes } from "../protocol/history.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { timeSchema } from "../protocol/sent-at.js";
import type { Services } from "./services.js";

const time = timeSchema.transform((text) => Date.parse(text));
const querySchema = z.strictObject({
  person: z.string().trim().min(1).max(256).optional(),
  outcome: z.enum(historyOutcomes).optional(),
  since: time.optional(),
  until: time.optional(),
  before: z.coerce.number().int().positive().optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});

/** The history, and the replays that its lines name. */
export function historyApi({ gateway: { history } }: Services): Router {
  return Router()
    .get("/history", async ({ query }, response) => {
      const { before, limit, ...filter } = parseOrRefuse(querySchema, query, "invalid_args");
      response.json(await history.page(filter, before, limit));
    })
    .get("/replays/:id", async (request, response) => {
      const packed = history.replays.require(request.params.id);
      response.type("json");
      if (request.acceptsEncodings("gzip")) response.set("content-encoding", "gzip").send(packed);
      else response.send(await promisify(gunzip)(packed));
    })
    .get("/replays/:id/mcap", async ({ params: { id } }, response) => {
      const file = await exportReplay(history.replays.require(id));
      response.attachment(`replay-${id}.mcap`).type("application/octet-stream").send(file);
    });
}
