import express, { type ErrorRequestHandler, type Express, Router } from "express";
import { packagePath } from "../config/paths.js";
import { MAX_ENVELOPE_BYTES } from "../protocol/envelope.js";
import { type Code, problemOf, Refusal } from "../protocol/problem.js";
import { api, stopRoute } from "./api.js";
import { authenticateCommands, authenticateWeb, NotLoggedIn } from "./auth.js";
import { healthRoutes } from "./health-routes.js";
import { historyApi } from "./history-api.js";
import { mcpRoutes } from "./mcp.js";
import { missionApi } from "./mission-api.js";
import { modelApi } from "./model-api.js";
import { pageApi } from "./page/page-api.js";
import { notifyWebhooks } from "./page/webhooks.js";
import type { Services } from "./services.js";
import { teamworkApi } from "./teamwork-api.js";

const STATUS: Partial<Record<Code, number>> = {
  invalid_envelope: 400,
  invalid_args: 400,
  out_of_range: 400,
  not_permitted: 403,
  not_found: 404,
  rate_limited: 429,
};

/** No `upgrade-insecure-requests`: it would blank the page on plain HTTP. */
const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** The operator's page and its API. The page's files hold no data, so they need no login. */
export function webApp(services: Services): Express {
  notifyWebhooks(services);
  return newApp()
    .use((_, response, next) => {
      response.set(HEADERS);
      next();
    })
    .use("/api", authenticateWeb(services), sharedApi(services), pageApi(services))
    .use(mcpRoutes(services), healthRoutes(services))
    .use(express.static(packagePath("dist/web"), { setHeaders: (file) => file.set(REVALIDATE) }))
    .use(answerNotFound, answerError(services));
}

/** The API for commands, on the control socket. */
export function controlApp(services: Services): Express {
  return newApp()
    .use("/api", authenticateCommands(services), sharedApi(services))
    .use(answerNotFound, answerError(services));
}

const REVALIDATE = { "cache-control": "no-cache" };

function newApp(): Express {
  return express().disable("x-powered-by").disable("etag");
}

function sharedApi(services: Services): Router {
  return Router().use(
    // Before the JSON parser, so that a malformed body cannot prevent a stop.
    stopRoute(services),
    express.json({ limit: MAX_ENVELOPE_BYTES }),
    api(services),
    missionApi(services),
    historyApi(services),
    teamworkApi(services),
    modelApi(services),
  );
}

function answerNotFound(): never {
  throw new Refusal("not_found", "there is nothing at this address");
}

function answerError({ log }: Services): ErrorRequestHandler {
  return (error, _request, response, _next) => {
    const problem = problemOf(error);
    if (response.headersSent) response.destroy();
    else if (error instanceof NotLoggedIn) response.status(401).json(problem);
    else if (error instanceof Refusal) response.status(STATUS[error.code] ?? 409).json(problem);
    // Express and its body parser give a status to what is the caller's fault.
    else if (error.status < 500) {
      response.status(error.status).json({ ...problem, code: "invalid_args" });
    } else {
      log.error({ err: error }, "a request failed");
      response.status(500).json(problem);
    }
  };
}
