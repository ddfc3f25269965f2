import type { Response } from "express";
import { type Caller, callerOf } from "../auth.js";
import type { Services } from "../services.js";
import type { Activity } from "./activity.js";
import { type Views, viewsOf } from "./views.js";
import type { WaitingItem, WaitingItems } from "./waiting.js";

const TICK_MS = 100;
/** The page treats three missed heartbeats as a lost connection. */
const TICKS_PER_BEAT = 5;
/** A browser opens six connections to a host. Its tabs must leave some for the stop button. */
const STREAMS_PER_CALLER = 4;
const BACKLOG_BYTES = 8 * 2 ** 20;
/** The most waiting items that a page gets in one tick. Agents decide how many there are. */
const ITEMS_AT_ONCE = 100;
const ITEM_CHARACTERS_AT_ONCE = 256 * 1024;

/** The box's two clocks, in milliseconds. */
export interface Beat {
  monotonic: number;
  wall: number;
}

export interface WaitingNews {
  changed: WaitingItem[];
  gone: string[];
  /** Only in a stream's first news: all that waits. */
  keys?: string[];
}

export type Ending = "displaced" | "loggedOut" | "failed";

type Parts = Views & { beat: Beat; waiting: WaitingNews; end: Ending };

/** The data of one event. */
export type FeedEvent = { [Part in keyof Parts]: [Part, Parts[Part]] }[keyof Parts];

interface Watcher {
  caller: Caller;
  response: Response;
  /**
   * The keys of the waiting items that this page has. `owed` are those with changes not yet sent.
   */
  has: Set<string>;
  owed: Set<string>;
}

const event = (name: string, json: string) => `data: ["${name}",${json}]\n\n`;

/** Pushes what changes to the open pages, as server-sent events. With none open, it rests. */
export class Feed {
  private readonly watchers = new Set<Watcher>();
  private readonly views: ReturnType<typeof viewsOf>;
  /** What every watcher has been sent: the JSON of each view. */
  private readonly sent = new Map<string, string>();
  private slowViewsAreStale = true;
  private timer: NodeJS.Timeout | undefined;
  private ticks = 0;

  constructor(
    private readonly services: Services,
    activity: Activity,
    private readonly waiting: WaitingItems,
  ) {
    this.views = viewsOf(services, activity);
    const touch = () => {
      this.slowViewsAreStale = true;
    };
    services.gateway.site.on("changed", touch);
    activity.on("changed", touch);
    waiting.onChange((key) => {
      for (const { owed } of this.watchers) owed.add(key);
    });
  }

  watch(response: Response): void {
    const keys = this.waiting.keys();
    const watcher = {
      caller: callerOf(response),
      response,
      has: new Set(keys),
      owed: new Set(keys),
    };
    const own = [...this.watchers].filter(({ caller }) => caller.id === watcher.caller.id);
    if (own.length >= STREAMS_PER_CALLER) this.dismiss(own[0] as Watcher, "displaced");

    this.slowViewsAreStale = true;
    this.send(this.changes());
    const views = [...this.sent].map(([name, json]) => event(name, json));
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
    response.write([...views, this.waitingNews(watcher, keys), this.beat()].join(""));
    response.on("close", () => this.forget(watcher));
    this.watchers.add(watcher);
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
  }

  private tick(): void {
    const beats = ++this.ticks % TICKS_PER_BEAT === 0;
    this.slowViewsAreStale ||= beats;
    try {
      for (const watcher of this.watchers) {
        if (!watcher.caller.isCurrent()) this.dismiss(watcher, "loggedOut");
      }
      for (const watcher of this.watchers) {
        const isKeepingUp = watcher.response.writableLength < ITEM_CHARACTERS_AT_ONCE;
        if (watcher.owed.size > 0 && isKeepingUp) watcher.response.write(this.waitingNews(watcher));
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
    for (const [name, view] of Object.entries(
      this.slowViewsAreStale ? { ...slow, ...quick } : quick,
    )) {
      const json = JSON.stringify(view());
      if (json !== this.sent.get(name)) events += event(name, json);
      this.sent.set(name, json);
    }
    this.slowViewsAreStale = false;
    return events;
  }

  /** The next items that are new, different or gone. A stream's first news has `keys` of them all. */
  private waitingNews({ has, owed }: Watcher, keys?: string[]): string {
    const [changed, gone]: [string[], string[]] = [[], []];
    let characters = 0;
    for (const key of owed) {
      if (changed.length >= ITEMS_AT_ONCE || characters >= ITEM_CHARACTERS_AT_ONCE) break;
      owed.delete(key);
      const item = this.waiting.get(key);
      if (item) {
        const json = JSON.stringify(item);
        characters += json.length;
        changed.push(json);
        has.add(key);
      } else if (has.delete(key)) gone.push(key);
    }
    const rest = JSON.stringify({ gone, keys }).slice(1);
    return event("waiting", `{"changed":[${changed.join()}],${rest}`);
  }

  private beat(): string {
    const { clock } = this.services.records;
    const beat: Beat = { monotonic: clock.monotonic(), wall: clock.wall() };
    return event("beat", JSON.stringify(beat));
  }

  private send(events: string): void {
    if (!events) return;
    for (const { response } of this.watchers) {
      if (response.writableLength > BACKLOG_BYTES) response.destroy();
      else response.write(events);
    }
  }

  private dismiss(watcher: Watcher, why: Ending): void {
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
