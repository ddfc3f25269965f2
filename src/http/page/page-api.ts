import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { Router } from "express";
import * as z from "zod";
import { jogDirections } from "../../gateway/jog.js";
import { requireRole } from "../../identity/operators.js";
import { inboxAnswerSchema } from "../../protocol/inbox.js";
import { parseOrRefuse } from "../../protocol/parse.js";
import { Refusal } from "../../protocol/problem.js";
import type { GridMap } from "../../protocol/sensors.js";
import { auditPage } from "../../store/audit-query.js";
import { operatorOf } from "../auth.js";
import { sendList } from "../send-list.js";
import type { Services } from "../services.js";
import { Activity } from "./activity.js";
import { cameraApi } from "./camera-api.js";
import { Feed } from "./feed.js";
import { recentTasks } from "./recent-tasks.js";
import { siteApi } from "./site-api.js";
import { taskStory } from "./task-story.js";
import { WaitingItems } from "./waiting.js";

const AUDIT_ROWS = 50;

const name = z.string().min(1).max(256);
const jogSchema = z.strictObject({ direction: z.enum(jogDirections) });
const auditQuerySchema = z.strictObject({
  agent: name.optional(),
  task: name.optional(),
  before: z.coerce.number().int().positive().optional(),
});

const checked = <T>(schema: z.ZodType<T>, value: unknown) =>
  parseOrRefuse(schema, value, "invalid_args");

/** What only the page calls. */
export function pageApi(services: Services): Router {
  const { gateway, router, records } = services;
  const activity = new Activity(services);
  const waiting = new WaitingItems(gateway.approvals, router.inbox);
  const feed = new Feed(services, activity, waiting);
  const packedMaps = new WeakMap<GridMap, Promise<Buffer>>();
  return Router()
    .use(siteApi(gateway.site), cameraApi(services))
    .get("/events", (_, response) => feed.watch(response))
    .get("/map", async (_, response) => {
      const { map } = gateway.robot;
      if (!map) throw new Refusal("not_found", "the robot has no map");
      // A byte for each cell. zlib packs it off the hub's thread.
      if (!packedMaps.has(map)) packedMaps.set(map, promisify(gzip)(map.cells));
      response.set("content-encoding", "gzip").send(await packedMaps.get(map));
    })
    .get("/inbox", (_, response) =>
      sendList(response, router.pacer, router.inbox.ids(), (id) => waiting.get(id)),
    )
    .post("/inbox/:id", async ({ params: { id }, body }, response) => {
      await router.inbox.answer(id, checked(inboxAnswerSchema, body), operatorOf(response));
      response.json({ id, answered: true });
    })
    .post("/requests", ({ body }, response) => {
      response.json({ id: activity.send(operatorOf(response), body) });
    })
    .get("/finals/:key", ({ params: { key } }, response) => {
      response.json(activity.finalOf(key) ?? null);
    })
    .delete("/requests/:id", async ({ params: { id } }, response) => {
      requireRole(operatorOf(response), "operator", "cancelling");
      await activity.cancel(operatorOf(response), id);
      response.json({ id, cancelled: true });
    })
    .put("/jog/:press", ({ params: { press }, body }, response) => {
      const { direction } = checked(jogSchema, body);
      gateway.jog.hold(operatorOf(response), checked(name, press), direction);
      response.json({ held: true });
    })
    .delete("/jog/:press", ({ params: { press } }, response) => {
      requireRole(operatorOf(response), "operator", "jogging");
      gateway.jog.letGo(operatorOf(response), checked(name, press));
      response.json({ held: false });
    })
    .get("/audit", ({ query }, response) => {
      const { before, ...filter } = checked(auditQuerySchema, query);
      response.json(auditPage(records.store, filter, { before, limit: AUDIT_ROWS }));
    })
    .get("/conversations", (_, response) => {
      response.json(recentTasks(services));
    })
    .get("/story", async ({ query }, response) => {
      const { task } = checked(z.strictObject({ task: name }), query);
      response.json(await taskStory(services, task));
    });
}
