import { act } from "../api.js";
import { element, onSubmit, quietButton, setText, tag } from "../dom.js";
import { showTask } from "../panels/tasks.js";
import { hasRole, isLive, state } from "../state.js";
import { duration, isOpen, metres, nameOf, outcomeOf, sentence, withLocalTimes } from "../words.js";
import { missionParts } from "./mission.js";

/** About the time that it takes to notice a change and hold a tap back. */
const SETTLE_MS = 700;

/** A card keeps its size from its first showing until it is cleared away. */
class Card {
  finished = false;
  clock = element("time");
  outcome = element("p.outcome");
  form = element("form");
  /** While any of these holds, its buttons do nothing. */
  #locks = new Set();
  #settling;

  constructor(item) {
    this.item = item;
  }

  build(heading, content, note) {
    const { task } = this.item;
    this.node = element(
      "article.card.box",
      { tabIndex: -1 },
      element("div.row", {}, heading, this.clock),
      content,
      element(
        "div.row.note",
        {},
        note,
        quietButton("Messages", undefined, () => showTask(task)),
      ),
      element("div.decision", {}, this.form, this.outcome),
    );
    this.settle();
    this.checkRights();
  }

  checkRights() {
    this.lock("rights", !isLive() || !hasRole("operator"));
  }

  /** For a card that has just appeared, moved or changed: a tap on its way was meant for another. */
  settle() {
    this.lock("settling", true);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.lock("settling", false), SETTLE_MS);
  }

  lock(cause, holds) {
    this.#locks[holds ? "add" : "delete"](cause);
    for (const button of this.form.querySelectorAll("button")) {
      button.disabled = this.#locks.size > 0;
    }
  }

  async send(path, body) {
    this.node.focus({ preventScroll: true });
    this.lock("sending", true);
    const answer = await act("POST", path, body);
    this.lock("sending", false);
    return answer;
  }

  finish(text) {
    this.finished = true;
    this.node.classList.add("finished");
    this.lock("finished", true);
    this.say({ text });
  }

  say({ text, tone = "" }) {
    setText(this.outcome, text);
    this.outcome.dataset.tone = tone;
    this.outcome.tabIndex = 0;
  }
}

const quote = (text) => text && element("blockquote", { tabIndex: 0 }, text);

const withUnitsKept = (text) => text.replace(/(\d) (?=(m|m\/s|rad)\b)/g, "$1\u00A0");

const stepList = (steps) =>
  element(
    "ol",
    {},
    steps.map(({ summary }) => element("li", {}, withUnitsKept(summary))),
  );

const lengthOf = (path) =>
  path.slice(1).reduce((sum, [x, y], i) => sum + Math.hypot(x - path[i][0], y - path[i][1]), 0);

/** All of an approval that takes room. If a new preview changes it, that is a new card. */
const wordingOf = ({ steps, mission, warnings, owners, notGranted }) =>
  JSON.stringify([mission ?? steps, warnings, owners, notGranted]);

function askers(requesters) {
  return requesters.flatMap(({ id, owner }, index) => [
    index > 0 && element("span", {}, ", through "),
    nameOf(id),
    element("span", {}, id.startsWith("operator:") ? " (operator)" : ` for ${owner}`),
  ]);
}

export class ApprovalCard extends Card {
  signed = element("p.signed.muted");

  /** `number` marks the card's path on the map. */
  constructor(item, number) {
    super(item);
    const { requesters, words, steps, warnings, risk, owners, notGranted, previewedAgain } = item;
    this.number = number;
    const reason = element("input", {
      label: "Reason for a denial",
      placeholder: "Reason",
      maxLength: 1000,
    });
    const approve = () => this.send(`/approvals/${this.item.id}/approve`);
    this.form.append(
      reason,
      element("button", { type: "submit" }, "Deny"),
      element("button.primary", { type: "button", onclick: approve }, "Approve"),
    );
    onSubmit(this.form, () =>
      this.send(`/approvals/${this.item.id}/deny`, { reason: reason.value }),
    );
    this.build(
      [
        element("span.badge", {}, number),
        element("h3", {}, askers(requesters)),
        ["sensitive", "critical"].includes(risk) && tag(risk, "bad"),
      ],
      [
        quote(words),
        ...(item.mission ? missionParts(item.mission) : [stepList(steps)]),
        ...warnings.map((warning) => element("p.warning", {}, sentence(warning))),
        previewedAgain && element("p.warning", {}, sentence(`Previewed again: ${previewedAgain}`)),
        notGranted && element("p.muted", {}, sentence(`No grant covers it: ${notGranted.reason}`)),
        owners.length > 0 && element("p.muted", {}, `Must be signed by ${owners.join(" and ")}.`),
      ],
      this.signed,
    );
    this.update(item);
  }

  /** A preview from a new pose keeps its card. One for any other cause gets a card that says why. */
  fits(item) {
    const moved = item.previewedAgain === "the robot has moved";
    return wordingOf(item) === wordingOf(this.item) && (item.id === this.item.id || moved);
  }

  update(item) {
    if (item.id !== this.item.id) {
      this.settle();
      this.updatedBecause = item.previewedAgain;
    }
    this.item = item;
    const { signed, needed, path, secondsLeft } = item;
    // The box's clock may be wrong, so it sends the time left rather than a deadline.
    this.deadline = performance.now() + secondsLeft * 1000;
    const names = signed.length > 0 ? `: ${signed.join(", ")}` : "";
    // A mission's path shows only the calls that it is sure to begin with.
    const shown = item.mission ? "path begins with" : "path";
    const length = lengthOf(path) >= 0.05 ? ` · ${shown} ${metres(lengthOf(path))}` : "";
    const again = this.updatedBecause ? ` · ${this.updatedBecause}` : "";
    setText(this.signed, `Signed ${signed.length} of ${needed}${names}${length}${again}`);
    this.tick();
  }

  tick() {
    const seconds = (this.deadline - performance.now()) / 1000;
    setText(this.clock, `${duration(seconds)} left`);
    this.clock.dataset.tone = seconds < 20 ? "bad" : "";
  }

  /** Says what became of the request, once the gateway tells. */
  follow() {
    const run = state.runs?.find(({ approval }) => approval === this.item.id);
    if (!run) {
      // A mission or a queued request has gone on to a later card.
      if (this.running) this.say({ text: "No longer waiting" });
      this.running = false;
      return;
    }
    const signers = run.signers?.join(" and ");
    this.running = isOpen(run.status);
    this.say(outcomeOf(run.status));
    if (signers) setText(this.signed, `Approved by ${signers}`);
  }
}

const KINDS = {
  question: "Question",
  review: "Review",
  suspended: "Suspended task",
  conflict: "Document conflict",
  deadlock: "Deadlock",
};

/** A question, review, suspended task, conflict or deadlock. */
export class ItemCard extends Card {
  constructor(item) {
    super(item);
    const { id, kind, from, title, text, choices, at } = item;
    const free = choices.length === 0;
    const label = free ? "Your answer" : "Your reasons";
    const input = element("input", { label, placeholder: label, maxLength: 4000, required: free });
    const answer = async (choice) => {
      const body = { choice, text: input.value.trim() || undefined };
      if (await this.send(`/inbox/${id}`, body)) this.answered = true;
      this.follow();
    };
    const choose = ({ id, label }) =>
      element("button", { type: "button", onclick: () => answer(id) }, label);
    if (free || kind === "review") this.form.append(input);
    if (free) this.form.append(element("button.primary", { type: "submit" }, "Answer"));
    this.form.append(...choices.map(choose));
    this.form.classList.toggle("wraps", !free);
    onSubmit(this.form, () => free && answer());
    // The other kinds come from the gateway itself.
    const asker = kind === "question" || kind === "review";
    this.since = Date.parse(at);
    this.build(
      [element("h3", {}, KINDS[kind], asker && element("span", {}, ` from ${nameOf(from)}`))],
      [
        kind !== "question" && element("p", {}, title),
        quote(kind === "deadlock" ? withLocalTimes(text) : text),
      ],
      element("p.signed.muted", {}, item.for ? `For ${item.for}, or an admin` : "For any operator"),
    );
  }

  fits() {
    return true;
  }

  update() {}

  tick() {
    const minutes = Math.floor((state.beat?.wall - this.since) / 60_000);
    const age = minutes >= 120 ? `${Math.floor(minutes / 60)} h` : `${minutes} min`;
    setText(this.clock, minutes >= 1 ? `${age} ago` : "");
  }

  follow() {
    if (this.finished && this.answered) this.say({ text: "You answered it", tone: "good" });
  }
}
