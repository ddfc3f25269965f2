import { history } from "./history/history.js";
import { inbox } from "./inbox/inbox.js";
import { drive } from "./screens/drive/drive.js";
import { health } from "./screens/health.js";
import { missions } from "./screens/missions/missions.js";
import { places } from "./screens/places/places.js";
import { tasks } from "./screens/tasks.js";
import { team } from "./screens/team.js";
import type { Screen } from "./ui/screen.js";

/** In the order of their tabs. */
export const SCREENS: Screen[] = [inbox, drive, missions, places, team, tasks, history, health];
