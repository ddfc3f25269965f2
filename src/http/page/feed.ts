import type { Response } from "express";
import { type Caller, callerOf } from "../auth.js";
import type { Services } from "../services.js";
import type { Activity } from "./activity.js";
import { viewsOf, waitingOf } from "./views.js";

const TICK_MS = 100;
/** The page takes three missed beats for a lost connection. */
const TICKS_PER_BEAT = 5;
/** A browser opens six connections to a host. Its tabs must leave some for the stop button. */
const STREAMS_PER_CALLER = 4;
const BACKLOG_BYTES = 8 * 2 ** 20;

interface Watcher {
  caller: Caller;
  response: Response;
}

const event = (name: string, json: string) => `data: ["${name}",${json}]\n\n`;

/** Pushes what changes to the open pages, as server-sent events. With none open, it rests. */
export class Feed {
  private readonly watchers = new Set<Watcher>();
  private readonly views: ReturnType<typeof viewsOf>;
  /** What every watcher has been sent: the JSON of each view, and of each waiting item. */
  private readonly sent = new Map<string, string>();
  private sentWaiting = new Map<string, string>();
  private stale = { slow: true, waiting: true };
  private timer: NodeJS.Timeout | undefined;
  private ticks = 0;

  constructor(
    private readonly services: Services,
    activity: Activity,
  ) {
    const { gateway, router } = services;
    this.views = viewsOf(services, activity);
    const touch = (part: keyof Feed["stale"]) => () => {
      this.stale[part] = true;
    };
    gateway.approvals.on("changed", touch("waiting"));
    router.inbox.on("changed", touch("waiting"));
    gateway.site.on("changed", touch("slow"));
    activity.on("changed", touch("slow"));
  }

  watch(response: Response): void {
    const watcher = { caller: callerOf(response), response };
    const own = [...this.watchers].filter(({ caller }) => caller.id === watcher.caller.id);
    if (own.length >= STREAMS_PER_CALLER) this.dismiss(own[0] as Watcher, "displaced");

    this.stale = { slow: true, waiting: true };
    this.send(this.changes());
    const views = [...this.sent].map(([name, json]) => event(name, json));
    const changed = waitingOf(this.services);
    const waiting = JSON.stringify({ keys: changed.map(({ key }) => key), changed });
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
    response.write([...views, event("waiting", waiting), this.beat()].join(""));
    response.on("close", () => this.forget(watcher));
    this.watchers.add(watcher);
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
  }

  private tick(): void {
    const beats = ++this.ticks % TICKS_PER_BEAT === 0;
    this.stale.slow ||= beats;
    try {
      for (const watcher of this.watchers) {
        if (!watcher.caller.isCurrent()) this.dismiss(watcher, "loggedOut");
      }
      this.send(this.changes() + (beats ? this.beat() : ""));
    } catch (error) {
      // The pages show that they are cut off, rather than a state that is no longer kept up.
      this.services.log.error({ err: error }, "the page's state could not be read");
      for (const watcher of this.watchers) this.dismiss(watcher, "failed");
    }
  }

  private changes(): string {
    const { quick, slow } = this.views;
    let events = "";
    for (const [name, view] of Object.entries(this.stale.slow ? { ...slow, ...quick } : quick)) {
      const json = JSON.stringify(view());
      if (json !== this.sent.get(name)) events += event(name, json);
      this.sent.set(name, json);
    }
    if (this.stale.waiting) events += this.waitingChanges();
    this.stale = { slow: false, waiting: false };
    return events;
  }

  /** The keys of all that waits, but only the items that are new or different. */
  private waitingChanges(): string {
    const items = waitingOf(this.services);
    const before = this.sentWaiting;
    const now = new Map(items.map((it) => [it.key, JSON.stringify({ ...it, secondsLeft: 0 })]));
    this.sentWaiting = now;
    const changed = items.filter(({ key }) => before.get(key) !== now.get(key));
    return event("waiting", JSON.stringify({ keys: [...now.keys()], changed }));
  }

  private beat(): string {
    const { clock } = this.services.records;
    return event("beat", JSON.stringify({ monotonic: clock.monotonic(), wall: clock.wall() }));
  }

  private send(events: string): void {
    if (!events) return;
    for (const { response } of this.watchers) {
      if (response.writableLength > BACKLOG_BYTES) response.destroy();
      else response.write(events);
    }
  }

  private dismiss(watcher: Watcher, why: "displaced" | "loggedOut" | "failed"): void {
    this.forget(watcher);
    watcher.response.end(event("end", JSON.stringify(why)));
  }

  private forget(watcher: Watcher): void {
    this.watchers.delete(watcher);
    if (this.watchers.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
