import { act, keepLoaded } from "../api.js";
import { $, element, fill, onSubmit, quietButton, row, tag, toast } from "../dom.js";
import { on, state } from "../state.js";
import { spanOf, timeOf } from "../words.js";

const form = $("add-grant");

function agentRow({ id, owner, tools, online }) {
  const detail = `For ${owner} · ${tools.join(", ") || "no tools"}`;
  return row(id, detail, online ? tag("online", "good") : tag("offline"));
}

function bookingRow({ id, agent, owner, resource, start, end }) {
  const cancel = () => act("DELETE", `/bookings/${encodeURIComponent(id)}`);
  return row(
    `${agent} has the ${resource}`,
    `For ${owner} · ${spanOf(start, end)}`,
    quietButton("Cancel", `Cancel the booking of ${agent}`, cancel),
  );
}

function grantRow({ id, agent, tools, zone, maxSpeed, until, by }) {
  const terms = [zone && `in ${zone}`, maxSpeed && `up to ${maxSpeed} m/s`];
  return row(
    `${agent} may ${tools.join(", ")}`,
    [`By ${by}`, ...terms, `until ${timeOf(until)}`].filter(Boolean).join(" · "),
    quietButton("Revoke", `Revoke the grant of ${agent}`, () => act("DELETE", `/grants/${id}`)),
  );
}

const option = (value, text = value) => element("option", { value }, text);

function offerTools() {
  const agent = state.agents.find(({ id }) => id === form.agent.value);
  fill($("grant-tools"), agent?.grantable ?? [], (value) =>
    element("label", {}, element("input", { type: "checkbox", name: "tool", value }), value),
  );
}

on(["agents"], () => {
  const [members, services] = [false, true].map((isService) =>
    state.agents.filter(({ type }) => (type === "service") === isService),
  );
  fill($("agents"), members, agentRow);
  $("services").textContent = `In the gateway: ${services.map(({ id }) => id).join(", ")}`;
  const candidates = members.filter(({ grantable }) => grantable.length > 0).map(({ id }) => id);
  fill(form.agent, candidates, (id) => option(id));
  offerTools();
});
on(["site"], () =>
  fill(form.zone, ["", ...Object.keys(state.site.zones)], (zone) =>
    option(zone, zone || "Anywhere"),
  ),
);
on(["grants"], () => fill($("grants"), state.grants, grantRow));
keepLoaded("team", async () => {
  const bookings = await act("GET", "/bookings");
  if (bookings) fill($("bookings"), bookings, bookingRow);
});

form.agent.onchange = offerTools;
onSubmit(form, async ({ agent, zone, speed, minutes }) => {
  const tools = new FormData(form).getAll("tool");
  if (tools.length === 0) return toast("Choose at least one tool.");
  // By the box's clock, which is the one that ends it.
  const until = new Date(state.beat.wall + minutes * 60_000).toISOString();
  const limits = { zone: zone || undefined, maxSpeed: speed ? Number(speed) : undefined };
  if (await act("POST", "/grants", { agent, tools, until, ...limits })) $("new-grant").open = false;
});
