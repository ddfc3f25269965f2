import { computed } from "@preact/signals";
import type { TrackedRequest } from "../../../src/http/page/activity.js";
import type { MissionListing } from "../../../src/protocol/mission.js";
import { act } from "../../api.js";
import { showApproval } from "../../inbox/cards.js";
import { isLive, may, pushed } from "../../state.js";
import { Action, Button } from "../../ui/actions.js";
import { Tag } from "../../ui/rows.js";
import { nameOf, outcomeOf, sentence, type Tone } from "../../words.js";
import { openReport } from "./opened.js";

const TONES: Record<MissionListing["state"], Tone | undefined> = {
  waiting: "warn",
  running: "busy",
  succeeded: "good",
  failed: "bad",
  cancelled: undefined,
  refused: "bad",
};

type Named = Pick<MissionListing, "name" | "requesters">;

export const titleOf = ({ name, requesters }: Named) =>
  `${name ? `“${name}”` : "Mission"} for ${requesters.map(nameOf).join(", through ")}`;

export function StateTag({ mission }: { mission: Pick<MissionListing, "id" | "state" | "code"> }) {
  const { id, state, code } = mission;
  if (id === pushed.missions.value?.paused) return <Tag tone="warn">paused</Tag>;
  return <Tag tone={TONES[state]}>{code === "interrupted" ? code : state}</Tag>;
}

/** A mission that has started may wait for a person's word on one of its calls. */
export const activeRuns = computed(() =>
  (pushed.runs.value ?? [])
    .filter(({ status }) => status.outcome === "running" || status.outcome === "awaiting_approval")
    .sort((a, b) => a.key.localeCompare(b.key)),
);

export const MissionAction = ({ id, verb }: { id: string; verb: "Pause" | "Cancel" }) => (
  <Action
    disabled={!may("operator")}
    onPress={() => act("POST", `/missions/${id}/${verb.toLowerCase()}`)}
  >
    {verb === "Cancel" ? "Cancel mission" : verb}
  </Action>
);

/** The present call, and what it waits for. */
export function PresentCall({ run: { status } }: { run: TrackedRequest }) {
  const stale = isLive() ? "" : "Last heard: ";
  if (status.outcome === "awaiting_approval") {
    return (
      <p class="warning">
        {stale}Its next call waits for approval.{" "}
        <Button class="quiet" onPress={() => showApproval(status.approval)}>
          Show its card
        </Button>
      </p>
    );
  }
  if (status.outcome !== "running") return null;
  return (
    <>
      <p>{stale + outcomeOf({ ...status, waiting: undefined }).text}</p>
      {status.waiting && <p class="warning">{sentence(`It waits: ${status.waiting.reason}`)}</p>}
    </>
  );
}

// The buttons come before the text, whose length changes from call to call.
function Running({ run, listing }: { run: TrackedRequest; listing?: Named }) {
  const { mission, who } = run;
  return (
    <li class="box">
      <h3>{mission ? titleOf(listing ?? { requesters: [who] }) : `Steps for ${nameOf(who)}`}</h3>
      {mission && (
        <div class="chips">
          <MissionAction id={mission} verb="Pause" />
          <MissionAction id={mission} verb="Cancel" />
          <Button onPress={() => openReport(mission)}>Report</Button>
        </div>
      )}
      <PresentCall run={run} />
    </li>
  );
}

function Paused({ id, listing }: { id: string; listing?: MissionListing }) {
  return (
    <li class="box">
      <h3>{listing ? titleOf(listing) : "A mission"}</h3>
      <div class="chips">
        <Button class="primary" onPress={() => openReport(id)}>
          Resume…
        </Button>
        <MissionAction id={id} verb="Cancel" />
      </div>
      <p class="warning">
        {sentence(listing?.reason ?? "it is paused")} The queue waits until it is resumed or
        cancelled.
      </p>
    </li>
  );
}

export function UnderWay({ listings }: { listings: MissionListing[] }) {
  const paused = pushed.missions.value?.paused;
  const runs = activeRuns.value.filter(({ mission }) => !mission || mission !== paused);
  const listingOf = (mission?: string) => listings.find(({ id }) => id === mission);
  return (
    <ul id="under-way">
      {paused && <Paused id={paused} listing={listingOf(paused)} />}
      {runs.map((run) => (
        <Running key={run.key} run={run} listing={listingOf(run.mission)} />
      ))}
      {!paused && runs.length === 0 && <li class="box muted">No job is running.</li>}
    </ul>
  );
}
