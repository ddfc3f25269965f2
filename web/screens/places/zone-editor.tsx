import { useSignal } from "@preact/signals";
import { type Entry, ZONE_KINDS } from "../../map/search.js";
import { Button } from "../../ui/actions.js";
import { Editor, useSketch } from "./editor.js";
import { type Outline, tapped } from "./outline.js";

function hintFor({ corners, held }: Outline, isNew: boolean): string {
  if (held === "all") return "Tap where the middle of the zone goes.";
  if (held !== undefined) return "Tap where this corner goes.";
  const how = isNew
    ? "Tap each corner in turn, or use the arrow keys and Enter."
    : "Tap a corner to move it, or an edge to add one.";
  return `${how} Corners: ${corners.length}.`;
}

export function ZoneEditor({ was, close }: { was?: Entry & { kind: "zones" }; close(): void }) {
  const outline = useSignal<Outline>({ corners: was?.value.polygon ?? [] });
  const earlier = useSignal<Outline[]>([]);
  const change = (next: Outline) => {
    const { corners } = outline.value;
    if (next.corners !== corners) earlier.value = [...earlier.value, { corners }];
    outline.value = next;
  };
  const undo = () => {
    outline.value = earlier.value.at(-1) ?? outline.value;
    earlier.value = earlier.value.slice(0, -1);
  };
  useSketch(() => ({
    corners: outline.value.corners,
    held: outline.value.held,
    tap: (point, reach) => change(tapped(outline.value, point, reach, !was)),
  }));
  const { corners, held } = outline.value;
  const valueFrom = ({ kind }: { kind: string }) =>
    corners.length >= 3 ? { kind, polygon: corners } : "A zone needs at least three corners.";
  const tools = (
    <div>
      <p id="sketch-hint" role="status">
        {hintFor(outline.value, !was)}
      </p>
      <div class="chips actions">
        <Button class="quiet" disabled={earlier.value.length === 0} onPress={undo}>
          Undo
        </Button>
        <Button
          class="quiet"
          disabled={corners.length === 0}
          onPress={() => change({ corners, held: held === undefined ? "all" : undefined })}
        >
          {held === undefined ? "Move it all" : "Let go"}
        </Button>
        <Button
          class="quiet"
          disabled={typeof held !== "number"}
          onPress={() => change({ corners: corners.filter((_, index) => index !== held) })}
        >
          Remove the corner
        </Button>
      </div>
    </div>
  );
  return (
    <Editor kind="zones" was={was} valueFrom={valueFrom} close={close} tools={tools}>
      <label>
        Kind
        <select name="kind">
          {Object.entries(ZONE_KINDS).map(([kind, text]) => (
            <option value={kind} selected={kind === was?.value.kind || undefined}>
              {text}
            </option>
          ))}
        </select>
      </label>
    </Editor>
  );
}
