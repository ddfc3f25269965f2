import { useComputed } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Point } from "../../src/geometry/pose.js";
import type { ApprovalItem } from "../../src/http/page/waiting.js";
import { pushed } from "../state.js";
import { Action, Form, Submit } from "../ui/actions.js";
import { Tag } from "../ui/rows.js";
import { dotted, duration, metres, sentence } from "../words.js";
import { CardFrame, useDecision } from "./card-frame.js";
import type { Card } from "./cards.js";
import { MissionSummary } from "./mission-summary.js";
import { Askers, Quotes } from "./quote.js";
import { useRequestOutcome } from "./request-outcome.js";

const withUnitsKept = (text: string) => text.replace(/(\d) (?=(m|m\/s|rad)\b)/g, "$1\u00A0");

function lengthOf(path: readonly Point[]): number {
  return path.reduce((sum, [x, y], i) => {
    const [lastX, lastY] = path[i - 1] ?? [x, y];
    return sum + Math.hypot(x - lastX, y - lastY);
  }, 0);
}

/** The box's clock may be wrong, so it sends the time left rather than a deadline. */
function TimeLeft({ card }: { card: Card<ApprovalItem> }) {
  const seconds = useComputed(() => {
    if (!card.isWaiting || !pushed.beat.value) return 0;
    return Math.ceil(card.item.value.secondsLeft - (performance.now() - card.heardAt) / 1000);
  }).value;
  return <time data-tone={seconds < 20 ? "bad" : undefined}>{duration(seconds)} left</time>;
}

function signaturesOf({ signed, needed, path, mission }: ApprovalItem): string {
  const names = signed.length > 0 ? `: ${signed.join(", ")}` : "";
  const length = lengthOf(path);
  // A mission's path shows only the calls that it is sure to begin with.
  const route = length >= 0.05 && `${mission ? "path begins with" : "path"} ${metres(length)}`;
  return dotted(`Signed ${signed.length} of ${needed}${names}`, route);
}

export function ApprovalCard({ card }: { card: Card<ApprovalItem> }) {
  const item = card.item.value;
  const { id, steps, mission, warnings, risk, owners, notGranted } = item;
  const { locked, send } = useDecision(card);
  const { outcome, approval, report } = useRequestOutcome(card);
  // A later cause goes into the note, so that the card keeps its size.
  const { previewedAgain } = useRef(item).current;
  return (
    <CardFrame
      card={card}
      heading={
        <>
          <span class="badge">{card.number}</span>
          <Askers item={item} />
          {(risk === "sensitive" || risk === "critical") && <Tag tone="bad">{risk}</Tag>}
          <TimeLeft card={card} />
        </>
      }
      note={approval || dotted(signaturesOf(item), card.updatedBecause)}
      decision={
        <Form<"reason"> onSubmit={({ reason }) => send(`/approvals/${id}/deny`, { reason })}>
          <input
            name="reason"
            aria-label="Reason for a denial"
            placeholder="Reason"
            maxLength={1000}
            autocomplete="off"
          />
          <Submit disabled={locked}>Deny</Submit>
          <Action
            class="primary"
            disabled={locked}
            onPress={() => send(`/approvals/${id}/approve`)}
          >
            Approve
          </Action>
        </Form>
      }
      outcome={outcome}
      report={report}
    >
      <Quotes quotes={item.quotes} />
      {mission ? (
        <MissionSummary mission={mission} />
      ) : (
        <ol>
          {steps.map(({ summary }) => (
            <li>{withUnitsKept(summary)}</li>
          ))}
        </ol>
      )}
      {warnings.map((warning) => (
        <p class="warning">{sentence(warning)}</p>
      ))}
      {previewedAgain && <p class="warning">{sentence(`Previewed again: ${previewedAgain}`)}</p>}
      {notGranted && <p class="muted">{sentence(`No grant covers it: ${notGranted.reason}`)}</p>}
      {owners.length > 0 && <p class="muted">Must be signed by {owners.join(" and ")}.</p>}
    </CardFrame>
  );
}
