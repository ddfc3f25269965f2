import { pairsOf } from "../../geometry/point-list.js";
import type { Point } from "../../geometry/pose.js";
import type { GridMap } from "../../protocol/sensors.js";
import type { Services } from "../services.js";
import type { Activity } from "./activity.js";
import { headlineOf } from "./headline.js";

const QUEUE_SHOWN = 50;

const rounded = (value: number) => Math.round(value * 100) / 100;

/** Centimetres are enough to draw with, and halve what a phone must fetch. */
export const forDrawing = (points: readonly Point[]) =>
  points.map(([x, y]): Point => [rounded(x), rounded(y)]);

type Makers = ReturnType<typeof viewsOf>["quick"] & ReturnType<typeof viewsOf>["slow"];

/** The page's state, as the page gets it. */
export type Views = { [Part in keyof Makers]: ReturnType<Makers[Part]> };

/** The parts of the page's state, by how often they can change. Each is sent when it does. */
export function viewsOf(services: Services, activity: Activity) {
  const { config, gateway, records, router, stateFeed, models } = services;
  const { robot, site, grants, toolbox, stopSwitch } = gateway;
  let [lastMap, mapVersion]: [GridMap | undefined, number] = [undefined, 0];

  const quick = {
    headline: () => ({
      ...headlineOf(gateway, [...activity.runs.values()]),
      latched: stopSwitch.stopped,
      stoppedBy: stopSwitch.by,
    }),
    robot() {
      if (!robot.state) return null;
      const { pose, localized, velocity, points, path, people } = robot.state;
      return {
        pose: { x: rounded(pose.x), y: rounded(pose.y), yaw: rounded(pose.yaw) },
        speed: rounded(velocity.x),
        localized,
        points: forDrawing(pairsOf(points)),
        path: forDrawing(path),
        ...(people?.length ? { people: forDrawing(people) } : {}),
      };
    },
  };

  const slow = {
    site: () => ({
      robot: config.robot.id,
      simulated: config.robot.driver === "sim",
      cameras: Object.keys(config.cameras),
      footprint: config.base.footprint,
      places: site.places,
      zones: site.zones,
      configured: { places: Object.keys(config.places), zones: Object.keys(config.zones) },
    }),
    map() {
      if (robot.map !== lastMap) [lastMap, mapVersion] = [robot.map, mapVersion + 1];
      return lastMap ? { ...lastMap, cells: undefined, version: mapVersion } : null;
    },
    runs: () =>
      [...activity.runs.values()].filter(
        ({ status, mission }) => status.outcome !== "awaiting_approval" || mission,
      ),
    missions: () => ({
      named: gateway.named.describe(),
      paused: gateway.missionLog.pausedId(),
      queue: gateway.queue.list(QUEUE_SHOWN),
      queueLength: gateway.queue.length,
      charging: gateway.charging.status,
    }),
    goals: () => [...activity.goals.values()],
    agents: () =>
      records.roles
        .list()
        .filter(({ type }) => type !== "operator")
        .map(({ id, type, owner, tools }) => ({
          id,
          type,
          owner,
          tools,
          grantable: tools.filter((tool) => toolbox.get(tool)?.risk === "normal"),
          online: router.isOnline(id),
        })),
    grants: () => grants.list(),
    health: () => ({
      box: stateFeed.health,
      model: models.status,
      sensors: robot.state?.sensors ?? [],
      battery: robot.state?.battery ?? null,
    }),
    // Tells the page when what it fetched, such as a task's messages, may be out of date.
    auditHead: () => records.audit.head.seq,
    historyChanges: () => gateway.history.changes,
  };
  return { quick, slow };
}
