import { Router } from "express";
import { requireRole } from "../../identity/operators.js";
import { PICTURE_TYPE } from "../../protocol/camera.js";
import { Refusal } from "../../protocol/problem.js";
import { operatorOf } from "../auth.js";
import type { Services } from "../services.js";

/** An older picture or fault is from an earlier look, and is not shown. */
const FRESH_MS = 10_000;
/** However many pages ask, a camera takes at most one picture in this time. */
const LEAST_GAP_MS = 500;
/** A person who keeps watching gets one audit row in this time. */
const AUDIT_GAP_MS = 600_000;

interface View {
  /** On the monotonic clock: when the last capture began, or Infinity while it runs. */
  askedAt: number;
  last?: { at: number } & ({ jpeg: Buffer } | { fault: unknown });
}

/**
 * Gives the camera's last picture at once, and takes the next meanwhile. It never waits: a browser
 * has few connections to a host, and the stop must find one free. Nothing is stored.
 */
export function cameraApi(services: Pick<Services, "config" | "cameras" | "records">): Router {
  const { config, cameras, records } = services;
  const now = () => records.clock.monotonic();
  const never = Number.NEGATIVE_INFINITY;
  const views = new Map<string, View>(
    Object.keys(config.cameras).map((name) => [name, { askedAt: never }]),
  );
  const auditedAt = new Map<string, number>();

  async function capture(camera: string, view: View): Promise<void> {
    const began = now();
    view.askedAt = Number.POSITIVE_INFINITY;
    view.last = await cameras.capture(camera).then(
      ({ jpeg, age }) => ({ jpeg, at: now() - age }),
      (fault) => ({ fault, at: now() }),
    );
    view.askedAt = began;
  }

  return Router().get("/cameras/:camera", ({ params: { camera } }, response) => {
    const operator = operatorOf(response);
    requireRole(operator, "operator", "watching a camera");
    const view = views.get(camera);
    if (!view) throw new Refusal("not_found", "there is no such camera");
    const watcher = `${camera} ${operator.name}`;
    if (now() - (auditedAt.get(watcher) ?? never) >= AUDIT_GAP_MS) {
      records.audit.record("camera.watched", operator.name, { camera });
      auditedAt.set(watcher, now());
    }
    if (now() - view.askedAt >= LEAST_GAP_MS) void capture(camera, view);
    const { last } = view;
    if (!last || now() - last.at > FRESH_MS) return void response.status(204).end();
    if ("fault" in last) throw last.fault;
    response.set("x-age-ms", (now() - last.at).toFixed(0));
    response.type(PICTURE_TYPE).send(last.jpeg);
  });
}
