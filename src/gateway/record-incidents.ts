import type { GatewayFolder } from "../config/paths.js";
import { releaseLine, stopLine } from "../history/lines.js";
import { Recorder } from "../history/recorder.js";
import { type SaveParts, saveReplay } from "../history/save-replay.js";
import { nameOf } from "../protocol/quote.js";
import type { Gateway } from "./gateway.js";

type Parts = Pick<SaveParts, "config" | "log"> & {
  folder: Pick<GatewayFolder, "root">;
  gateway: Pick<Gateway, "records" | "router" | "robot" | "site" | "history" | "stopSwitch">;
};

/** Puts each stop and release into the history, and keeps a replay of each incident. */
export function recordIncidents({ gateway, folder, config, log }: Parts): Recorder {
  const { records, router, robot, site, history, stopSwitch } = gateway;
  const storage = { records, replays: history.replays, pacer: router.pacer, disk: folder.root };
  const recorder = new Recorder({
    ...{ robot, history, clock: records.clock },
    save: (recording) => saveReplay({ ...storage, config, site, log }, recording),
  });
  stopSwitch.on("stoppedBy", (by) =>
    recorder.noteStop(`${nameOf(by)} stopped the robot`, history.note(stopLine(by))),
  );
  stopSwitch.on("released", (by, stoppers) => history.note(releaseLine(by, stoppers)));
  return recorder;
}
