import type { BaseProfile } from "../../protocol/profile.js";
import { RecentViews, type Viewpoint } from "../recent-views.js";
import { type Scan, seesThrough } from "./scan.js";

/** A scan, and where the base was when it was taken. */
export interface View extends Viewpoint {
  scan: Scan;
}

/** The space that one lidar has seen through, or the base has stood on, lately. */
export class KnownFreeSpace extends RecentViews<View> {
  constructor(base: BaseProfile) {
    super(base, ({ scan }, point) => seesThrough(scan, point[0], point[1]));
  }
}
