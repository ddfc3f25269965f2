import type { Clock } from "../protocol/clock.js";
import type { MotionTrace } from "../protocol/replay.js";
import type { Robot } from "../protocol/robot.js";
import type { History } from "./history.js";
import { causeIn, IncidentWatch, type Onset, SILENT } from "./incidents.js";
import { type Recording, type Sample, sampleOf } from "./recording.js";

/** Milliseconds that a replay holds before its first incident and after its last, and at most. */
export const BEFORE_MS = 10_000;
export const AFTER_MS = 5000;
export const LONGEST_MS = 45_000;
/** A cause that comes again and again is recorded once in this time. */
export const QUIET_MS = 600_000;
/** Lidars turn at about 10 Hz, so a scan in every report would often be the same one. */
const SCAN_EVERY_MS = 90;
const MOST_INCIDENTS = 50;

const nothingAt = (at: number): MotionTrace => ({
  ...{ at, isDriving: false, commands: [], hazards: [] },
  near: new Float64Array(),
});

export interface RecorderParts {
  robot: Pick<Robot, "state" | "trace" | "on">;
  history: Pick<History, "moving" | "note">;
  clock: Pick<Clock, "monotonic">;
  /** It must not reject. */
  save(recording: Recording): Promise<void>;
}

/**
 * Keeps the last seconds of the robot's reports, and hands over those round each incident. It is in
 * the hub, so the guard does none of this work, and the seconds before a crash of the motion process
 * are kept too.
 */
export class Recorder {
  private readonly watch = new IncidentWatch();
  private readonly samples: Sample[] = [];
  private scannedAt = -Infinity;
  private open: Omit<Recording, "samples"> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly quietUntil = new Map<string, number>();
  private saving = Promise.resolve();
  private isStopped = false;

  constructor(private readonly parts: RecorderParts) {
    parts.robot.on("state", () => this.hear());
  }

  /** For the stop latch. `line` is the stop's own in the history. */
  noteStop(reason: string, line: string): void {
    const { clock, history } = this.parts;
    this.record({ at: clock.monotonic(), kind: "stop", reason }, [line, ...history.moving]);
  }

  /** Resolves once what it was recording is stored. */
  stop(): Promise<void> {
    this.isStopped = true;
    this.finish();
    return this.saving;
  }

  private hear(): void {
    if (this.isStopped) return;
    const { robot, clock } = this.parts;
    const { samples } = this;
    const { state } = robot;
    const trace = (state && robot.trace) ?? nothingAt(clock.monotonic());
    const { at } = trace;
    if (this.open && at > this.open.until) this.finish();

    const last = samples.at(-1);
    const withScan = at - this.scannedAt >= SCAN_EVERY_MS;
    if (withScan) this.scannedAt = at;
    if (state) samples.push(sampleOf(state, trace, withScan));
    else if (last) samples.push({ ...last, at, commands: [], fault: SILENT.reason });
    const oldest = this.open?.from ?? at - BEFORE_MS;
    while ((samples[0]?.at ?? Infinity) < oldest) samples.shift();

    for (const onset of this.watch.onsets(state, trace)) this.consider(onset);
  }

  /**
   * Records every block and bump during a job. Other incidents may repeat endlessly, so each cause
   * is recorded once in QUIET_MS.
   */
  private consider(onset: Onset): void {
    const { at, kind, reason } = onset;
    const { history } = this.parts;
    const lines = history.moving;
    if (kind === "fault" || lines.length === 0) {
      for (const [cause, until] of this.quietUntil) if (until <= at) this.quietUntil.delete(cause);
      const cause = `${lines} ${causeIn(reason)}`;
      if (this.quietUntil.has(cause)) return;
      this.quietUntil.set(cause, at + QUIET_MS);
    }
    if (lines.length === 0) {
      const outcome = kind === "stop" ? "stopped" : "failed";
      lines.push(history.note({ kind: "incident", askers: [], what: reason, outcome }));
    }
    this.record(onset, lines);
  }

  private record(onset: Onset, lines: string[]): void {
    if (this.isStopped) return;
    const { at, reason } = onset;
    if (this.open && at + AFTER_MS - this.open.from > LONGEST_MS) this.finish();
    this.open ??= { from: at - BEFORE_MS, until: at, incidents: [], lines: new Set() };
    const { open } = this;
    open.until = Math.max(open.until, at + AFTER_MS);
    for (const line of lines) open.lines.add(line);
    // A pressed bumper holds the step too, which is no second incident.
    const isEcho = open.incidents.some((one) => one.reason === reason && at - one.at < 1000);
    const hasRoom =
      open.incidents.filter(({ kind }) => kind === onset.kind).length < MOST_INCIDENTS;
    if (!isEcho && hasRoom) open.incidents.push(onset);
    // A timer ends the recording, in case the motion process sends no further report.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish(), AFTER_MS + 1000).unref();
  }

  private finish(): void {
    const { open } = this;
    clearTimeout(this.timer);
    this.open = undefined;
    const samples = this.samples.filter(({ at }) => open && at >= open.from);
    if (!open || samples.length === 0) return;
    this.saving = this.saving.then(() => this.parts.save({ ...open, samples }));
  }
}
