// One page at a time, so the length of the log never matters. Rows hold still while they are read.
import { act } from "../api.js";
import { $, element, fill, onSubmit, row, setText } from "../dom.js";
import { on, state } from "../state.js";
import { timeOf } from "../words.js";
import { openButton } from "./tasks.js";

const PAGE_ROWS = 50;

let filter = {};
/** Where each page from the newest to the one on show begins, and where the next one does. */
let starts = [];
let next = null;
let newestSeen = 0;
let loads = 0;

function entryRow({ seq, at, kind, actor, task, detail }) {
  const facts = Object.entries({ ...detail, task })
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`);
  return row(
    [element("strong", {}, kind), ` by ${actor}`],
    [`#${seq}`, timeOf(at), ...facts].join(" · "),
    task && openButton(task),
  );
}

async function load(pages) {
  const own = ++loads;
  const entries = [];
  let before = pages.at(-1);
  if (!before) newestSeen = state.auditHead;
  $("older").disabled = $("newer").disabled = true;
  // The gateway looks at a bounded number of rows for each call, so a filter can take several.
  do {
    const query = new URLSearchParams({ ...filter, ...(before && { before }) });
    const page = await act("GET", `/audit?${query}`);
    if (own !== loads) return;
    if (!page) return showButtons();
    entries.push(...page.entries);
    before = page.next;
  } while (before && entries.length < PAGE_ROWS);
  [starts, next] = [pages, before];
  fill($("audit-rows"), entries, entryRow);
  const range = entries.length > 0 ? `#${entries[0].seq} to #${entries.at(-1).seq}` : "No match";
  setText($("audit-range"), range);
  showButtons();
}

function showButtons() {
  const unseen = state.auditHead - newestSeen;
  setText($("newest"), unseen > 0 ? `${unseen} new` : "Newest");
  $("older").disabled = !next;
  $("newer").disabled = starts.length === 0;
}

on(["panel"], () => state.panel === "audit" && load([]));
on(["auditHead"], () => state.panel === "audit" && showButtons());
$("newest").onclick = () => load([]);
$("newer").onclick = () => load(starts.slice(0, -1));
$("older").onclick = () => load([...starts, next]);
onSubmit($("audit-filter"), (fields) => {
  const given = Object.entries(fields).map(([key, value]) => [key, value.trim()]);
  filter = Object.fromEntries(given.filter(([, value]) => value));
  load([]);
});
