import { effect, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { SiteChange } from "../../../src/http/page/site-api.js";
import { act, useLoaded } from "../../api.js";
import { picked, sketch } from "../../map/picking.js";
import type { Entry } from "../../map/search.js";
import { panel, pushed } from "../../state.js";
import { Action, Button, Form, Needs, Submit } from "../../ui/actions.js";
import { toast } from "../../ui/toast.js";
import { listIn } from "../../words.js";

/** Gives the map's taps to an editor, for as long as that is on show. */
export function useSketch(make: () => (typeof sketch)["value"]): void {
  useLayoutEffect(() => {
    const stop = effect(() => {
      sketch.value = panel.value === "places" ? make() : undefined;
    });
    return () => {
      stop();
      sketch.value = undefined;
    };
  }, []);
}

const NOUNS = { places: "place", zones: "zone" };

function Uses({ entry: { kind, name } }: { entry: Entry }) {
  const uses = useLoaded<string[]>("places", `/site/uses?${new URLSearchParams({ kind, name })}`);
  if (!uses?.length) return null;
  return <p class="warning">Used by {uses.join(" and ")}. A change here holds there too.</p>;
}

/** A zone may be all that keeps the robot from a drop, so removing takes two presses. */
function Remove({ name, remove }: { name: string; remove(): unknown }) {
  const isAsking = useSignal(false);
  return (
    <div class="chips">
      <Button class="quiet" onPress={() => (isAsking.value = !isAsking.value)}>
        {isAsking.value ? "Keep it" : "Remove…"}
      </Button>
      {isAsking.value && (
        <Action class="danger" label={`Really remove ${name}`} onPress={remove}>
          Really remove
        </Action>
      )}
    </div>
  );
}

interface Props<Field extends string> {
  kind: Entry["kind"];
  /** The entry as it was when the editor opened. A new one has none. */
  was?: Entry;
  /** The entry without its aliases, or why there is none yet. */
  valueFrom(fields: Record<Field, string>): object | string;
  close(): void;
  /** What the map's taps do, and the fields of this kind. */
  tools: ComponentChildren;
  children: ComponentChildren;
}

/** What the editors of places and zones share. Nothing changes until Save, and then all at once. */
export function Editor<Field extends string>(props: Props<Field>) {
  const { kind, was, valueFrom, tools, children } = props;
  const aliasText = was?.value.aliases?.join(", ") ?? "";
  const close = () => {
    picked.value = undefined;
    props.close();
  };
  async function change(name: string, value: object | null, done: string): Promise<void> {
    const seen = was ? { name: was.name, value: was.value } : null;
    if (!(await act("PUT", "/site", { kind, name, value, was: seen } satisfies SiteChange))) return;
    toast(`${done} “${name}”.`);
    close();
  }
  function save(fields: Record<Field | "label" | "aliases", string>) {
    const value = valueFrom(fields);
    if (typeof value === "string") return toast(value);
    const aliases = fields.aliases === aliasText ? was?.value.aliases : listIn(fields.aliases);
    return change(fields.label.trim(), aliases?.length ? { ...value, aliases } : value, "Saved");
  }
  return (
    <Needs id="editor" least="admin" label={`Edit a ${NOUNS[kind]}`}>
      {pushed.robot.value?.localized === false && (
        <p class="warning">The robot is not localized, so the map is hidden and ignores taps.</p>
      )}
      {tools}
      <Form onSubmit={save}>
        <div class="row">
          <label>
            Name
            <input
              name="label"
              defaultValue={was?.name}
              maxLength={64}
              autocomplete="off"
              required
            />
          </label>
          {children}
        </div>
        <label>
          Aliases, with commas between
          <input name="aliases" defaultValue={aliasText} autocomplete="off" />
        </label>
        {was && <Uses entry={was} />}
        <div class="row">
          <Submit class="primary">Save {NOUNS[kind]}</Submit>
          <Button onPress={close}>Discard</Button>
        </div>
      </Form>
      {was && <Remove name={was.name} remove={() => change(was.name, null, "Removed")} />}
    </Needs>
  );
}
