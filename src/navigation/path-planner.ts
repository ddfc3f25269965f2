import type { Point } from "../geometry/pose.js";
import type { GridMap } from "../protocol/sensors.js";
import { wallPoints } from "./map-walls.js";
import { NO_WAY, type PathAnswer, type PathFinder, type PathRequest } from "./path-finder.js";
import { awaitedRoute, clearRoute, type KnownObstacles } from "./route-search.js";
import { SeenObstacles } from "./seen-obstacles.js";

export type Seen = Omit<KnownObstacles, "walls">;

/** Path search on the caller's thread, with its memory of the map and of what was seen. */
export class PathPlanner implements PathFinder {
  readonly seen = new SeenObstacles();
  private walls: Point[] = [];

  setMap(map: GridMap): void {
    this.walls = wallPoints(map);
  }

  find(request: PathRequest, answer: (answer: PathAnswer) => void): void {
    const { seen, walls } = this;
    const known = () => ({ walls, ...seen.points });
    seen.add(request);
    let found = clearRoute(request, known());
    // A door that was shut on an earlier trip may be open by now.
    if (found === NO_WAY && seen.forgetBefore(request.startedAt)) {
      found = clearRoute(request, known());
    }
    answer(found === NO_WAY ? awaitedRoute(request, known()) : found);
  }

  async preview(request: PathRequest): Promise<PathAnswer> {
    return this.previewAmong(request, this.look(request));
  }

  /** Takes in the request's scans, and returns all that has been seen. */
  look(request: PathRequest): Seen {
    this.seen.add(request);
    return this.seen.points;
  }

  /** A search that does not use this planner's memory of obstacles, so any planner can run it. */
  previewAmong(request: PathRequest, seen: Seen): PathAnswer {
    const { walls } = this;
    let known = { walls, ...seen };
    let found = clearRoute(request, known);
    if (found === NO_WAY) {
      // Retry with only the obstacles that are in sight now, as the trip itself would.
      known = { walls, ...new PathPlanner().look(request) };
      found = clearRoute(request, known);
    }
    return found === NO_WAY ? awaitedRoute(request, known) : found;
  }
}
