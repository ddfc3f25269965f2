import { Router } from "express";
import type { Registry } from "prom-client";
import { authenticateToken } from "./auth.js";
import type { Services } from "./services.js";

/** /healthz is open, so it says yes or no and nothing else. /metrics needs an operator's token. */
export function healthRoutes(services: Services): Router {
  // Made at the first scrape: most boxes are never scraped.
  let metrics: Promise<Registry> | undefined;
  return Router()
    .get("/healthz", (_, response) => {
      const ok = services.health.fit;
      response
        .status(ok ? 200 : 503)
        .set("cache-control", "no-store")
        .json({ ok });
    })
    .get("/metrics", authenticateToken(services), async (_, response) => {
      metrics ??= import("../health/metrics.js").then((module) => module.createMetrics(services));
      const registry = await metrics;
      response.type(registry.contentType).send(await registry.metrics());
    });
}
