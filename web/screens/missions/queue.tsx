import type { QueueEntry } from "../../../src/protocol/mission.js";
import { act } from "../../api.js";
import { pushed } from "../../state.js";
import { Action } from "../../ui/actions.js";
import { Row, Tag } from "../../ui/rows.js";
import { dotted, nameOf, sentence } from "../../words.js";

function entryRow(entry: QueueEntry) {
  const { id, position, requesters, priority, summary, approved, waitingFor } = entry;
  const moveTo = (position: number) => act("POST", `/queue/${id}/move`, { position });
  const buttons = (
    <div class="chips actions">
      {position > 1 && (
        <Action
          class="quiet"
          label={`Move up from ${position}`}
          onPress={() => moveTo(position - 1)}
        >
          Move up
        </Action>
      )}
      {position > 2 && (
        <Action class="quiet" label={`Make next from ${position}`} onPress={() => moveTo(1)}>
          Make next
        </Action>
      )}
      <Action
        class="quiet"
        label={`Cancel number ${position}`}
        onPress={() => act("POST", `/queue/${id}/cancel`)}
      >
        Cancel
      </Action>
    </div>
  );
  return (
    <Row
      key={id}
      title={`${position}. ${summary}`}
      detail={dotted(
        `For ${requesters.map(nameOf).join(", through ")}`,
        priority !== "normal" && `${priority} priority`,
        sentence(waitingFor),
      )}
      more={buttons}
    >
      <Tag tone={approved ? "good" : "warn"}>{approved ? "approved" : "not approved"}</Tag>
    </Row>
  );
}

export function Queue() {
  const { queue = [], queueLength = 0 } = pushed.missions.value ?? {};
  return (
    <>
      <h2>Queue</h2>
      <ol id="queue" class="rows">
        {queue.map(entryRow)}
        {queueLength > queue.length && <li class="muted">and {queueLength - queue.length} more</li>}
      </ol>
    </>
  );
}
