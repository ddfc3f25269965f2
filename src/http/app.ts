import express, { type ErrorRequestHandler, type Express } from "express";
import { packagePath } from "../config/paths.js";
import { type Code, problemOf, Refusal } from "../protocol/problem.js";
import type { Services } from "../services.js";
import { api } from "./api.js";
import { authenticate } from "./auth.js";
import { healthRoutes } from "./health-routes.js";
import { mcpRoutes } from "./mcp.js";
import { modelApi } from "./model-api.js";
import { teamworkApi } from "./teamwork-api.js";

const STATUS: Partial<Record<Code, number>> = {
  invalid_args: 400,
  not_permitted: 403,
  not_found: 404,
  rate_limited: 429,
};

/** The operator's page and its API. */
export function webApp(services: Services): Express {
  const app = express();
  app.get("/login", (request, response) => {
    response
      .cookie("interlock", String(request.query.token), { httpOnly: true, sameSite: "strict" })
      .redirect("/");
  });
  app.use(mcpRoutes(services), healthRoutes(services));
  app.use(express.static(packagePath("web")));
  return withApi(app, services, false);
}

/** The same API for commands, on the control socket. */
export function controlApp(services: Services): Express {
  return withApi(express(), services, true);
}

function withApi(app: Express, services: Services, local: boolean): Express {
  const answerError: ErrorRequestHandler = (error, _request, response, _next) => {
    const status = error instanceof Refusal ? (STATUS[error.code] ?? 409) : (error.status ?? 500);
    response.status(status).json(problemOf(error));
  };
  return app
    .use(
      "/api",
      authenticate(services.records, local),
      express.json(),
      api(services),
      teamworkApi(services),
      modelApi(services),
    )
    .use(answerError);
}
