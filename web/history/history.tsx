import "./history.css";
import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { HistoryLine, HistoryOutcome, HistoryPage } from "../../src/protocol/history.js";
import { useLoaded } from "../api.js";
import { Quotes } from "../inbox/quote.js";
import { showTask } from "../screens/tasks.js";
import { pushed } from "../state.js";
import { Button } from "../ui/actions.js";
import { Tag } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";
import { type Tone, timeOf, withLocalTimes } from "../words.js";
import { Audit } from "./audit.js";
import { Filters, pageStarts, query } from "./filters.js";
import { openReplay, ReplayLinks } from "./replay-links.js";
import { ReplayPlayer } from "./replay-player.js";

const TONES: Record<HistoryOutcome, Tone | undefined> = {
  waiting: "warn",
  running: "busy",
  succeeded: "good",
  stopped: "bad",
  interrupted: "bad",
  failed: "bad",
  cancelled: undefined,
  denied: "warn",
  refused: "warn",
};

const showsAudit = signal(false);

function Line({ line }: { line: HistoryLine }) {
  const { at, kind, title, detail, outcome, quotes = [], task, replays } = line;
  return (
    <li>
      <div>
        <div class="row">
          <time class="muted" dateTime={at}>
            {timeOf(at)}
          </time>
          <Tag tone={TONES[outcome]}>{kind === "release" ? "released" : outcome}</Tag>
        </div>
        <p>{title}</p>
        <Quotes quotes={quotes} />
        {detail && <p class="muted">{withLocalTimes(detail)}</p>}
        <div class="links">
          <ReplayLinks replays={replays} />
          {task && (
            <Button class="quiet" onPress={() => showTask(task)}>
              Whole task
            </Button>
          )}
        </div>
      </div>
    </li>
  );
}

function Jobs() {
  const starts = pageStarts.value;
  const loaded = useLoaded<HistoryPage>(
    "history",
    `/history?${query.value}`,
    pushed.historyChanges,
  );
  // The last page stays until the next has come, so that typing a name does not make it flicker.
  const last = useRef(loaded);
  last.current = loaded ?? last.current;
  const { lines = [], next } = last.current ?? {};
  const turnTo = (pages: number[]) => {
    pageStarts.value = pages;
    document.getElementById("history")?.scrollTo(0, 0);
  };
  return (
    <>
      <Filters />
      {lines.length > 0 && (
        <ol id="history-lines" class="rows lines" aria-busy={!loaded}>
          {lines.map((line) => (
            <Line key={line.id} line={line} />
          ))}
        </ol>
      )}
      {loaded?.lines.length === 0 && <p class="empty">No job, jog or stop matches.</p>}
      {(next || starts.length > 0) && (
        <div class="row pages">
          <Button disabled={starts.length === 0} onPress={() => turnTo(starts.slice(0, -1))}>
            Newer
          </Button>
          <p class="muted">Page {starts.length + 1}</p>
          <Button disabled={!next} onPress={() => loaded?.next && turnTo([...starts, loaded.next])}>
            Older
          </Button>
        </div>
      )}
    </>
  );
}

const Switch = ({ toAudit, children }: { toAudit: boolean; children: string }) => (
  <button
    type="button"
    aria-pressed={showsAudit.value === toAudit}
    onClick={() => (showsAudit.value = toAudit)}
  >
    {children}
  </button>
);

function History() {
  const replay = openReplay.value;
  const scrolled = useRef(0);
  const section = document.getElementById("history");
  // The list is still on show here, and coming back from a replay finds it where it was.
  if (replay && section && !section.querySelector("#replay")) scrolled.current = section.scrollTop;
  useLayoutEffect(() => {
    const panel = document.getElementById("history");
    panel?.scrollTo(0, replay ? 0 : scrolled.current);
    if (replay) panel?.focus();
  }, [replay]);
  return (
    <>
      {replay && <ReplayPlayer key={replay} id={replay} />}
      <div hidden={!!replay}>
        <div class="switch">
          <Switch toAudit={false}>Jobs</Switch>
          <Switch toAudit>Audit rows</Switch>
        </div>
        {showsAudit.value ? <Audit /> : <Jobs />}
      </div>
    </>
  );
}

export const history: Screen = {
  id: "history",
  title: "History",
  icon: "M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0m-7-4v4l3 2",
  Panel: History,
};
