import { Router } from "express";
import { LOCAL_USER, type Operator, requireRole } from "../identity/operators.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { textBodySchema } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { OPERATORS_SESSION } from "../router/operator-ports.js";
import { operatorOf } from "./auth.js";
import type { Services } from "./services.js";

/** Whoever has a shell on the box could run the model without the gateway too. */
function requireModelRights(operator: Operator): void {
  if (operator !== LOCAL_USER) requireRole(operator, "operator", "using the model");
}

export function modelApi({ models, planning, operatorPorts }: Services): Router {
  return Router()
    .get("/model", (_, response) => {
      response.json({ ...models.status, usageToday: models.usage?.today() ?? [] });
    })
    .post("/model/reload", (_, response) => {
      requireModelRights(operatorOf(response));
      models.start();
      response.json(models.status);
    })
    .post("/plan", async ({ body }, response) => {
      const operator = operatorOf(response);
      requireModelRights(operator);
      const { text } = parseOrRefuse(textBodySchema, body, "invalid_args");
      const gone = new AbortController();
      response.on("close", () => gone.abort(new Refusal("cancelled", "the caller left")));
      const port = operatorPorts.of(operator);
      response.json(await planning.dryRun(text, port, OPERATORS_SESSION, gone.signal));
    });
}
