import type { BaseProfile } from "../../protocol/profile.js";
import { RecentViews, type Viewpoint } from "../recent-views.js";
import { type Scan, seesThrough } from "./scan.js";

/** A scan, and where the base was when it was taken. */
export interface View extends Viewpoint {
  scan: Scan;
}

/** Remembers the free space that one lidar has recently seen, or that the base has stood on. */
export class KnownFreeSpace extends RecentViews<View> {
  constructor(base: BaseProfile) {
    super(base, ({ scan }, point) => seesThrough(scan, point[0], point[1]));
  }
}
