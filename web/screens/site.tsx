import { useSignal } from "@preact/signals";
import type { Point } from "../../src/geometry/pose.js";
import { act } from "../api.js";
import { picked, sketch } from "../map/picking.js";
import { pushed } from "../state.js";
import { Action, Button, Form, Needs, Submit } from "../ui/actions.js";
import { Row } from "../ui/rows.js";
import { toast } from "../ui/toast.js";
import { metres } from "../words.js";

type Kind = "places" | "zones";

const ZONE_KINDS = { keep_out: "Keep-out zone", keep_in: "Keep-in zone", area: "Area" };

/** A zone may be all that keeps the robot from a drop, so removing takes two presses. */
function Saved({ kind, name, detail }: { kind: Kind; name: string; detail: string }) {
  const isAsking = useSignal(false);
  if (pushed.site.value?.configured[kind].includes(name)) return null;
  return (
    <Row title={name} detail={detail}>
      {isAsking.value && (
        <Action
          class="quiet"
          label={`Really remove ${name}`}
          onPress={() => act("PUT", "/site", { kind, name, value: null })}
        >
          Really remove
        </Action>
      )}
      <Button
        class="quiet"
        label={`Remove ${name}`}
        onPress={() => (isAsking.value = !isAsking.value)}
      >
        Remove
      </Button>
    </Row>
  );
}

function isTaken(kind: Kind, name: string): boolean {
  const taken = Object.hasOwn(pushed.site.value?.[kind] ?? {}, name);
  if (taken) toast(`“${name}” exists already. Remove it first, or choose another name.`);
  return taken;
}

async function savePlace({ label }: { label: string }, form: HTMLFormElement) {
  const name = label.trim();
  if (isTaken("places", name) || !(await act("POST", "/site/here", { name }))) return;
  form.reset();
  toast(`Saved “${name}”.`);
}

function draw(corners: Point[]): void {
  sketch.value = { corners, tap: (point) => draw([...corners, point]) };
}

function discard(): void {
  picked.value = sketch.value = undefined;
}

async function saveZone({ label, kind }: { label: string; kind: string }) {
  const [name, polygon] = [label.trim(), sketch.value?.corners ?? []];
  if (polygon.length < 3) return toast("A zone needs at least three corners.");
  if (isTaken("zones", name)) return;
  if (await act("PUT", "/site", { kind: "zones", name, value: { kind, polygon } })) discard();
}

export function Site() {
  const { places = {}, zones = {} } = pushed.site.value ?? {};
  const corners = sketch.value?.corners;
  return (
    <Needs id="site" least="admin" label="Places and zones">
      <h2>Places and zones</h2>
      <Form class="row" onSubmit={savePlace}>
        <input
          name="label"
          aria-label="Place name"
          placeholder="Name for this spot"
          maxLength={64}
          autocomplete="off"
          required
        />
        <Submit>Save position</Submit>
      </Form>
      {corners ? (
        <Form class="box" onSubmit={saveZone}>
          <p id="corners" role="status">
            Tap each corner on the map, or use the arrow keys and Enter. {corners.length} so far.
          </p>
          <div class="row">
            <label>
              Zone name <input name="label" maxLength={64} autocomplete="off" required />
            </label>
            <label>
              Kind
              <select name="kind">
                {Object.entries(ZONE_KINDS).map(([kind, text]) => (
                  <option value={kind}>{text}</option>
                ))}
              </select>
            </label>
          </div>
          <div class="row">
            <Button onPress={() => draw(corners.slice(0, -1))}>Undo</Button>
            <Button onPress={discard}>Discard</Button>
            <Submit class="primary">Save zone</Submit>
          </div>
        </Form>
      ) : (
        <Button onPress={() => draw([])}>Draw a zone</Button>
      )}
      <ul id="saved" class="rows">
        {Object.entries(places).map(([name, { x, y }]) => (
          <Saved
            key={name}
            kind="places"
            name={name}
            detail={`Place at ${metres(x)}, ${metres(y)}`}
          />
        ))}
        {Object.entries(zones).map(([name, { kind }]) => (
          <Saved key={name} kind="zones" name={name} detail={ZONE_KINDS[kind]} />
        ))}
      </ul>
    </Needs>
  );
}
