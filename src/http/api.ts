import { Router } from "express";
import { requireRole } from "../identity/operators.js";
import { OPERATORS_SESSION } from "../router/operator-ports.js";
import type { Services } from "../services.js";
import { operatorOf } from "./auth.js";

/** What the page and the commands call. Each route acts as the operator who is logged in. */
export function api({ gateway, stateFeed, models, operatorPorts, records }: Services): Router {
  const { approvals, stopSwitch, robot, site, grants } = gateway;
  return Router()
    .get("/status", (_, response) => {
      response.json({ ...stateFeed.current, fault: robot.state?.fault, model: models.status });
    })
    .get("/view", (_, response) => {
      response.json({
        robot: robot.state,
        places: site.places,
        stopped: stopSwitch.stopped,
        approvals: approvals.list(),
      });
    })
    .get("/approvals", (_, response) => {
      response.json(approvals.list());
    })
    .post("/approvals/:id/approve", async ({ params: { id } }, response) => {
      response.json({ id, approved: await approvals.approve(id, operatorOf(response)) });
    })
    .post("/approvals/:id/deny", async ({ params: { id }, body }, response) => {
      await approvals.deny(id, operatorOf(response), body?.reason && String(body.reason));
      response.json({ id, denied: true });
    })
    .post("/stop", async (_, response) => {
      stopSwitch.latch(operatorOf(response).name);
      // The latch has a file of its own, so the stop holds even if the database cannot record it.
      await records.store.committed().catch(() => {});
      response.json({ stopped: true });
    })
    .post("/release", async (_, response) => {
      await stopSwitch.release(operatorOf(response));
      response.json({ stopped: false });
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
    .post("/obstacles", async ({ body: { x, y, radius } }, response) => {
      requireRole(operatorOf(response), "operator", "dropping an obstacle");
      await robot.dropObstacle([Number(x), Number(y)], Number(radius));
      response.json({ dropped: true });
    })
    .post("/goals", async ({ body }, response) => {
      // One JSON value a line: each draft, then the final.
      const line = (value: unknown) => response.write(`${JSON.stringify(value)}\n`);
      const sentAt = new Date(records.clock.wall()).toISOString();
      const goal = {
        to: "capability:planning",
        type: "goal",
        body,
        session: OPERATORS_SESSION,
        sentAt,
      };
      line(await operatorPorts.of(operatorOf(response)).request(goal, line));
      response.end();
    });
}
