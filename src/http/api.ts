import { Router } from "express";
import * as z from "zod";
import { requireRole } from "../identity/operators.js";
import { parseOrRefuse } from "../protocol/parse.js";
import type { GatewaySetup } from "../protocol/status.js";
import { asksForStop } from "../protocol/stop.js";
import { operatorOf } from "./auth.js";
import { goalFrom } from "./goal.js";
import { pageAddress } from "./page/address.js";
import { sendList } from "./send-list.js";
import type { Services } from "./services.js";

const NDJSON = "application/x-ndjson";

const denialSchema = z.strictObject({ reason: z.string().trim().max(1000).optional() });
const obstacleSchema = z.strictObject({
  x: z.number(),
  y: z.number(),
  radius: z.number().positive().max(10),
});

/** Any operator may stop the robot, a viewer too. */
export function stopRoute({ gateway, records }: Services): Router {
  return Router().post("/stop", async (_, response) => {
    gateway.stopSwitch.latch(operatorOf(response).name);
    // The latch has a file of its own, so the stop holds even if the database cannot record it.
    await records.store.committed().catch(() => {});
    response.json({ stopped: true });
  });
}

/** What both the page and the commands call. Each route acts as the operator who calls it. */
export function api(services: Services): Router {
  const { gateway, stateFeed, models, operatorPorts, records } = services;
  const { approvals, stopSwitch, robot, grants } = gateway;
  return Router()
    .get("/status", (_, response) => {
      const page = pageAddress(services);
      response.json({
        ...stateFeed.current,
        stoppedBy: stopSwitch.stoppers,
        fault: robot.state?.fault,
        localized: robot.state?.localized ?? false,
        watchOnly: services.config.robot.watchOnly,
        model: models.status,
        page,
      });
    })
    .get("/setup", (_, response) => {
      const { config, urls } = services;
      const [tools, zones] = [gateway.toolbox.names(), Object.keys(gateway.site.zones)];
      response.json({ robot: config.robot.id, urls, tools, zones } satisfies GatewaySetup);
    })
    .get("/approvals", (_, response) =>
      sendList(response, services.router.pacer, approvals.keys(), (key) => approvals.cardOf(key)),
    )
    .post("/approvals/:id/approve", async ({ params: { id } }, response) => {
      response.json({ id, approved: await approvals.approve(id, operatorOf(response)) });
    })
    .post("/approvals/:id/deny", async ({ params: { id }, body = {} }, response) => {
      const { reason } = parseOrRefuse(denialSchema, body, "invalid_args");
      await approvals.deny(id, operatorOf(response), reason);
      response.json({ id, denied: true });
    })
    .post("/release", async (_, response) => {
      response.json({ stopped: false, stoppedBy: await stopSwitch.release(operatorOf(response)) });
    })
    .get("/grants", (_, response) => {
      response.json(grants.list());
    })
    .post("/grants", async ({ body }, response) => {
      response.json(await grants.add(body, operatorOf(response)));
    })
    .delete("/grants/:id", async ({ params: { id } }, response) => {
      await grants.revoke(id, operatorOf(response));
      gateway.review();
      response.json({ id, revoked: true });
    })
    .post("/obstacles", async ({ body }, response) => {
      const operator = operatorOf(response);
      requireRole(operator, "operator", "dropping an obstacle");
      const obstacle = parseOrRefuse(obstacleSchema, body, "invalid_args");
      await robot.dropObstacle([obstacle.x, obstacle.y], obstacle.radius);
      records.audit.record("obstacle.dropped", operator.name, obstacle);
      response.json({ dropped: true });
    })
    .post("/goals", async ({ body }, response) => {
      const operator = operatorOf(response);
      // One JSON value a line: each draft, then the final.
      const line = (value: unknown) => `${JSON.stringify(value)}\n`;
      if (asksForStop(body)) {
        stopSwitch.latch(operator.name);
        response.type(NDJSON).end(line({ outcome: "succeeded" }));
        return;
      }
      const goal = goalFrom(operator, body, records.clock);
      const port = operatorPorts.of(operator);
      response.type(NDJSON);
      response.end(line(await port.request(goal, (draft) => response.write(line(draft)))));
    });
}
