import { type LevelWithSilent, type Logger, pino } from "pino";

/** It writes JSON lines to stderr, because stdout is for a command's result. */
export const openLog = (level: LevelWithSilent): Logger =>
  pino({ level, base: null }, process.stderr);
