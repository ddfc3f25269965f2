import { act } from "../api.js";
import { $, fill, onSubmit, quietButton, row, setText, toast } from "../dom.js";
import { hasRole, on, set, state } from "../state.js";
import { metres } from "../words.js";

const ZONE_KINDS = { keep_out: "Keep-out zone", keep_in: "Keep-in zone", area: "Area" };

/** Only what was saved here can be removed here; the rest belongs to the config file. */
function savedOnes(kind, describe) {
  const { site } = state;
  return Object.entries(site[kind])
    .filter(([name]) => !site.configured[kind].includes(name))
    .map(([name, value]) => ({ kind, name, detail: describe(value) }));
}

/** A zone may be all that keeps the robot from a drop, so removing takes two presses. */
function savedRow({ kind, name, detail }) {
  const remove = quietButton("Remove", `Remove ${name}`, () => {
    confirm.hidden = false;
    setTimeout(() => Object.assign(confirm, { hidden: true }), 5000);
  });
  const confirm = quietButton("Really remove", `Really remove ${name}`, () =>
    act("PUT", "/site", { kind, name, value: null }),
  );
  confirm.hidden = true;
  return row(name, detail, confirm, remove);
}

function isTaken(kind, name) {
  const taken = Object.hasOwn(state.site[kind], name);
  if (taken) toast(`“${name}” exists already. Remove it first, or choose another name.`);
  return taken;
}

on(["me"], () => {
  $("site").hidden = !hasRole("admin");
});

on(["site"], () => {
  const places = savedOnes("places", ({ x, y }) => `Place at ${metres(x)}, ${metres(y)}`);
  fill($("saved"), [...places, ...savedOnes("zones", ({ kind }) => ZONE_KINDS[kind])], savedRow);
});

onSubmit($("save-place"), async ({ label }) => {
  const name = label.trim();
  if (isTaken("places", name) || !(await act("POST", "/site/here", { name }))) return;
  $("save-place").reset();
  toast(`Saved “${name}”.`);
});

on(["corners"], () => {
  const { corners } = state;
  $("save-zone").hidden = !corners;
  $("draw-zone").hidden = !!corners;
  const how = "Tap each corner on the map, or use the arrow keys and Enter.";
  setText($("corners"), `${how} ${corners?.length ?? 0} so far.`);
});

$("draw-zone").onclick = () => {
  set("corners", []);
  $("save-zone").scrollIntoView({ block: "nearest" });
  $("map").focus();
};
$("undo-corner").onclick = () => set("corners", state.corners.slice(0, -1));
$("save-zone").onreset = () => {
  set("picked", undefined);
  set("corners", undefined);
};
onSubmit($("save-zone"), async ({ label, kind }) => {
  const [name, value] = [label.trim(), { kind, polygon: state.corners }];
  if (value.polygon.length < 3) return toast("A zone needs at least three corners.");
  if (isTaken("zones", name)) return;
  if (await act("PUT", "/site", { kind: "zones", name, value })) $("save-zone").reset();
});
