import { pipeline } from "node:stream/promises";
import { Router } from "express";
import * as z from "zod";
import { type ReportFormat, reportFormats } from "../missions/report.js";
import { type PictureUrl, withPictures } from "../missions/report-pictures.js";
import { dataUrlOf } from "../protocol/attachment.js";
import { unknownCallDecisions } from "../protocol/mission.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { operatorOf } from "./auth.js";
import { askForCheck } from "./goal.js";
import { renderOnThread } from "./report-rendering.js";
import { sendList } from "./send-list.js";
import type { Services } from "./services.js";

const listSchema = z.strictObject({ limit: z.coerce.number().int().min(1).max(500).default(50) });
const formatSchema = z.strictObject({
  format: z.enum(Object.keys(reportFormats) as ReportFormat[]).default("json"),
  pictures: z.enum(["embed", "none"]).default("embed"),
});
const resumeSchema = z.strictObject({ decision: z.enum(unknownCallDecisions).optional() });
const moveSchema = z.strictObject({ position: z.int().min(1) });
const switchSchema = z.strictObject({ on: z.boolean() });

const checked = <T>(schema: z.ZodType<T>, value: unknown) =>
  parseOrRefuse(schema, value ?? {}, "invalid_args");

/** Missions and their attachments, the queue and charging. A mission is started through `/goals`. */
export function missionApi({ gateway, router, operatorPorts }: Services): Router {
  const { missions, queue, charging, attachments } = gateway;
  const embedded: PictureUrl = async (id) => {
    await router.pacer.turn();
    const file = attachments.find(id);
    return file && dataUrlOf(file.type, file.data);
  };
  return Router()
    .get("/missions", ({ query }, response) =>
      sendList(response, router.pacer, missions.list(checked(listSchema, query).limit)),
    )
    .post("/missions/check", async ({ body }, response) => {
      response.json(await askForCheck(operatorPorts, operatorOf(response), body));
    })
    .get("/missions/:id", async ({ params: { id }, query }, response) => {
      const { format, pictures } = checked(formatSchema, query);
      const rendered = await renderOnThread(await missions.report(id), format, router.pacer);
      if (pictures === "none") rendered.ids = [];
      response.type(`${reportFormats[format].type}; charset=utf-8`);
      await pipeline(withPictures(rendered, embedded), response);
    })
    .get("/attachments/:id", ({ params: { id } }, response) => {
      const { type, data } = attachments.require(id);
      response.type(type).send(data);
    })
    .post("/missions/:id/pause", async ({ params: { id } }, response) => {
      await missions.pause(id, operatorOf(response));
      response.json({ id, paused: true });
    })
    .post("/missions/:id/resume", async ({ params: { id }, body }, response) => {
      await missions.resume(id, operatorOf(response), checked(resumeSchema, body).decision);
      response.json({ id, resumed: true });
    })
    .post("/missions/:id/cancel", async ({ params: { id } }, response) => {
      await missions.cancel(id, operatorOf(response));
      response.json({ id, cancelled: true });
    })
    .get("/queue", (_, response) => sendList(response, router.pacer, queue.list()))
    .post("/queue/:id/move", async ({ params: { id }, body }, response) => {
      await queue.move(id, checked(moveSchema, body).position, operatorOf(response));
      await sendList(response, router.pacer, queue.list());
    })
    .post("/queue/:id/cancel", async ({ params: { id } }, response) => {
      await queue.cancel(id, operatorOf(response));
      response.json({ id, cancelled: true });
    })
    .get("/charging", (_, response) => {
      response.json(charging.status);
    })
    .put("/charging", async ({ body }, response) => {
      await charging.switch(checked(switchSchema, body).on, operatorOf(response));
      response.json(charging.status);
    });
}
