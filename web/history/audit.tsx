// One page at a time, so the length of the log never matters. Rows hold still while they are read.
import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { AuditEntry, auditPage } from "../../src/store/audit-query.js";
import { act } from "../api.js";
import { OpenTask } from "../screens/tasks.js";
import { panel, pushed } from "../state.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Row } from "../ui/rows.js";
import { dotted, timeOf } from "../words.js";

const PAGE_ROWS = 50;

/** `starts` is where each page from the newest to this one begins, and `next` where the next does. */
const shown = signal<{ entries: AuditEntry[]; starts: number[]; next: number | null }>();
const isLoading = signal(false);
const newestSeen = signal(0);
let filter: Record<string, string> = {};
let loads = 0;

async function load(starts: number[]): Promise<void> {
  const own = ++loads;
  const entries: AuditEntry[] = [];
  let next = starts.at(-1) ?? null;
  if (!next) newestSeen.value = pushed.auditHead.value ?? 0;
  isLoading.value = true;
  // The gateway looks at a bounded number of rows for each call, so a filter can take several.
  do {
    const query: URLSearchParams = new URLSearchParams(filter);
    if (next) query.set("before", String(next));
    const page = await act<ReturnType<typeof auditPage>>("GET", `/audit?${query}`);
    if (own !== loads) return;
    isLoading.value = !!page;
    if (!page) return;
    entries.push(...page.entries);
    next = page.next;
  } while (next && entries.length < PAGE_ROWS);
  isLoading.value = false;
  shown.value = { entries, starts, next };
}

function applyFilter(fields: Record<string, string>): Promise<void> {
  const given = Object.entries(fields).map(([key, value]) => [key, value.trim()]);
  filter = Object.fromEntries(given.filter(([, value]) => value));
  return load([]);
}

function entryRow({ seq, at, kind, actor, task, detail }: AuditEntry) {
  const facts = Object.entries({ ...(detail as object), task })
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`);
  const title = [<strong>{kind}</strong>, ` by ${actor}`];
  return (
    <Row key={seq} title={title} detail={dotted(`#${seq}`, timeOf(at), ...facts)}>
      {task && <OpenTask task={task} />}
    </Row>
  );
}

function Newest() {
  const unseen = (pushed.auditHead.value ?? 0) - newestSeen.value;
  return (
    <Button id="newest" class="quiet" onPress={() => load([])}>
      {unseen > 0 ? `${unseen} new` : "Newest"}
    </Button>
  );
}

export function Audit() {
  const isOpen = panel.value === "history";
  useEffect(() => void (isOpen && load([])), [isOpen]);
  const { entries = [], starts = [], next } = shown.value ?? {};
  const range = entries.length > 0 ? `#${entries[0]?.seq} to #${entries.at(-1)?.seq}` : "No match";
  return (
    <>
      <Form id="audit-filter" class="row" onSubmit={applyFilter}>
        <input
          name="agent"
          aria-label="Agent or operator"
          placeholder="Who"
          defaultValue={filter.agent}
          maxLength={256}
        />
        <input
          name="task"
          aria-label="Task"
          placeholder="Task"
          defaultValue={filter.task}
          maxLength={256}
        />
        <Submit>Filter</Submit>
      </Form>
      <div class="toolbar">
        <h2 id="audit-range">{shown.value ? range : "Audit trail"}</h2>
        <Newest />
        <Button
          id="newer"
          class="quiet"
          disabled={isLoading.value || starts.length === 0}
          onPress={() => load(starts.slice(0, -1))}
        >
          Newer
        </Button>
        <Button
          id="older"
          class="quiet"
          disabled={isLoading.value || !next}
          onPress={() => next && load([...starts, next])}
        >
          Older
        </Button>
      </div>
      <ol id="audit-rows" class="rows">
        {entries.map(entryRow)}
      </ol>
    </>
  );
}
