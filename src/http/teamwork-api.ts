import { Router } from "express";
import * as z from "zod";
import { LOCAL_USER, requireRole } from "../identity/operators.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import { statusOf } from "../teamwork/workflows/task.js";
import { startSchema } from "../teamwork/workflows/workflows.js";
import { operatorOf } from "./auth.js";
import { sendList } from "./send-list.js";
import type { Services } from "./services.js";

const startInSession = startSchema.extend({ session: z.string().max(128) });

/** Workflow tasks and bookings, for the page and the commands. */
export function teamworkApi({ teamwork, router, records, operatorPorts }: Services): Router {
  const { workflows, bookings } = teamwork;
  const stored = async <T>(change: (tx: Transaction) => T): Promise<T> => {
    const result = router.write(change);
    await records.store.committed();
    return result;
  };
  return Router()
    .get("/tasks", (_, response) => sendList(response, router.pacer, workflows.list()))
    .get("/tasks/:id", ({ params: { id } }, response) => {
      const task = workflows.require(Number(id));
      const { outcome: _, ...ending } = task.ending ?? {};
      response.json({ ...statusOf(task), ...ending });
    })
    .post("/tasks", async (request, response) => {
      const operator = operatorOf(response);
      if (operator !== LOCAL_USER) requireRole(operator, "operator", "starting a workflow");
      const { session, ...body } = parseOrRefuse(startInSession, request.body, "invalid_args");
      workflows.requireRunnable(body.workflow, session);
      const sentAt = new Date(records.clock.wall()).toISOString();
      const port = operatorPorts.of(operator, session);
      const start = port.send({ to: "workflows", type: "workflow.start", session, sentAt, body });
      const task = workflows.tasks.get(workflows.tasks.lastId());
      const answer = router.log.finalAnswerTo(start);
      await records.store.committed();
      if (task?.origin.seq !== start.seq) throw Refusal.of(answer?.body as Problem);
      response.json(statusOf(task));
    })
    .post("/tasks/:id/cancel", async ({ params: { id } }, response) => {
      const operator = operatorOf(response);
      requireRole(operator, "operator", "cancelling a task");
      response.json(await stored((tx) => workflows.cancel(tx, Number(id), operator.name)));
    })
    .get("/bookings", (_, response) => sendList(response, router.pacer, bookings.list()))
    .delete("/bookings/:id", async ({ params: { id } }, response) => {
      const operator = operatorOf(response);
      requireRole(operator, "operator", "cancelling a booking");
      response.json(await stored((tx) => bookings.cancel(tx, id, operator.name)));
    });
}
