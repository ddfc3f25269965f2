import { history } from "./history/history.js";
import { inbox } from "./inbox/inbox.js";
import { drive } from "./screens/drive.js";
import { health } from "./screens/health.js";
import { tasks } from "./screens/tasks.js";
import { team } from "./screens/team.js";
import type { Screen } from "./ui/screen.js";

/** In the order of their tabs. */
export const SCREENS: Screen[] = [inbox, drive, team, tasks, history, health];
