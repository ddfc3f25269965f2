import { useSignal } from "@preact/signals";
import type { Booking } from "../../src/protocol/status.js";
import { act, useLoaded } from "../api.js";
import { pushed } from "../state.js";
import { Action, Form, Needs, Submit } from "../ui/actions.js";
import { Row, Tag } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";
import { toast } from "../ui/toast.js";
import { dotted, spanOf, timeOf } from "../words.js";

const members = () => (pushed.agents.value ?? []).filter(({ type }) => type !== "service");

function Agents() {
  const services = (pushed.agents.value ?? []).filter(({ type }) => type === "service");
  return (
    <>
      <ul id="agents" class="rows">
        {members().map(({ id, owner, tools, online }) => (
          <Row key={id} title={id} detail={`For ${owner} · ${tools.join(", ") || "no tools"}`}>
            {online ? <Tag tone="good">online</Tag> : <Tag>offline</Tag>}
          </Row>
        ))}
      </ul>
      <p id="services" class="muted">
        In the gateway: {services.map(({ id }) => id).join(", ")}
      </p>
    </>
  );
}

const Bookings = () => (
  <ul id="bookings" class="rows">
    {useLoaded<Booking[]>("team", "/bookings")?.map(
      ({ id, agent, owner, resource, start, end }) => (
        <Row
          key={id}
          title={`${agent} has the ${resource}`}
          detail={`For ${owner} · ${spanOf(start, end)}`}
        >
          <Action
            class="quiet"
            label={`Cancel the booking of ${agent}`}
            onPress={() => act("DELETE", `/bookings/${encodeURIComponent(id)}`)}
          >
            Cancel
          </Action>
        </Row>
      ),
    )}
  </ul>
);

const Grants = () => (
  <ul id="grants" class="rows">
    {pushed.grants.value?.map(({ id, agent, tools, zone, maxSpeed, until, by }) => (
      <Row
        key={id}
        title={`${agent} may ${tools.join(", ")}`}
        detail={dotted(
          `By ${by}`,
          zone && `in ${zone}`,
          maxSpeed && `up to ${maxSpeed} m/s`,
          `until ${timeOf(until)}`,
        )}
      >
        <Action
          class="quiet"
          label={`Revoke the grant of ${agent}`}
          onPress={() => act("DELETE", `/grants/${id}`)}
        >
          Revoke
        </Action>
      </Row>
    ))}
  </ul>
);

type GrantField = "agent" | "zone" | "speed" | "minutes";

async function grant(fields: Record<GrantField, string>, form: HTMLFormElement): Promise<void> {
  const { agent, zone, speed, minutes } = fields;
  const tools = new FormData(form).getAll("tool");
  if (tools.length === 0) return toast("Choose at least one tool.");
  // By the box's clock, which is the one that ends it.
  const until = new Date((pushed.beat.value?.wall ?? 0) + Number(minutes) * 60_000).toISOString();
  const limits = { zone: zone || undefined, maxSpeed: speed ? Number(speed) : undefined };
  if (await act("POST", "/grants", { agent, tools, until, ...limits })) {
    form.closest("details")?.removeAttribute("open");
  }
}

function NewGrant() {
  const candidates = members().filter(({ grantable }) => grantable.length > 0);
  const chosen = useSignal<string>();
  const agent = candidates.find(({ id }) => id === chosen.value) ?? candidates[0];
  return (
    <details>
      <summary>Add a grant</summary>
      <Form class="box" onSubmit={grant}>
        <p class="muted">Within these terms, the agent moves the robot with nobody approving.</p>
        <div class="row">
          <label>
            Agent
            <select name="agent" required onChange={(e) => (chosen.value = e.currentTarget.value)}>
              {candidates.map(({ id }) => (
                <option key={id}>{id}</option>
              ))}
            </select>
          </label>
          <label>
            Zone
            <select name="zone">
              <option value="">Anywhere</option>
              {Object.keys(pushed.site.value?.zones ?? {}).map((zone) => (
                <option key={zone} value={zone}>
                  {zone}
                </option>
              ))}
            </select>
          </label>
        </div>
        <div class="chips">
          {agent?.grantable.map((tool) => (
            <label key={tool}>
              <input type="checkbox" name="tool" value={tool} />
              {tool}
            </label>
          ))}
        </div>
        <div class="row">
          <label>
            Top speed, m/s <input name="speed" type="number" min="0.01" step="0.01" />
          </label>
          <label>
            Minutes
            <input name="minutes" type="number" min="1" max="525600" defaultValue="60" required />
          </label>
        </div>
        <Submit class="primary">Grant</Submit>
      </Form>
    </details>
  );
}

const Team = () => (
  <>
    <h2>Agents</h2>
    <Agents />
    <Needs least="operator" label="Bookings and grants">
      <h2>Bookings</h2>
      <Bookings />
      <h2>Standing grants</h2>
      <Grants />
      <NewGrant />
    </Needs>
  </>
);

export const team: Screen = {
  id: "team",
  title: "Team",
  icon: "M10 7a3 3 0 1 1-6 0 3 3 0 0 1 6 0M2 17a5 4 0 0 1 10 0M13 4a3 3 0 0 1 0 6m2 3a5 4 0 0 1 3 4",
  Panel: Team,
};
