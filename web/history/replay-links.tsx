import { signal } from "@preact/signals";
import type { ReplayListing } from "../../src/protocol/replay.js";
import { panel } from "../state.js";
import { Button } from "../ui/actions.js";

/** The id of the replay that the History panel shows in place of its lines. */
export const openReplay = signal<string>();

function show(id: string): void {
  openReplay.value = id;
  panel.value = "history";
}

export const ReplayLinks = ({ replays = [] }: { replays?: ReplayListing[] }) => (
  <>
    {replays.map(({ id, kind }, index) => (
      <Button key={id} class="quiet" onPress={() => show(id)}>
        {replays.length > 1 ? `Replay ${index + 1}: ${kind}` : `Replay the ${kind}`}
      </Button>
    ))}
  </>
);
