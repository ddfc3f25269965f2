import type { HealthCheck } from "../../src/protocol/status.js";
import { logOut } from "../shell/login.js";
import { me, pushed } from "../state.js";
import { Action } from "../ui/actions.js";
import { Row, Tag } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";

const checkRow = ({ name, ok, detail }: HealthCheck) => (
  <Row key={name} title={name} detail={detail}>
    <Tag tone={ok ? "good" : "bad"}>{ok ? "ok" : "fault"}</Tag>
  </Row>
);

function Health() {
  if (!pushed.health.value) return null;
  const { box, model, sensors, battery } = pushed.health.value;
  return (
    <>
      <h2>Sensors</h2>
      <ul id="sensors" class="rows">
        {sensors.map(checkRow)}
        {battery !== null && (
          <Row title="Battery charge">
            <Tag>{Math.round(battery * 100)} %</Tag>
          </Row>
        )}
      </ul>
      <h2>Model</h2>
      <ul id="model" class="rows">
        <Row title={model.detail}>
          <Tag tone={model.state === "ready" ? "good" : "warn"}>{model.state}</Tag>
        </Row>
      </ul>
      <h2>Box</h2>
      <ul id="box" class="rows">
        {box.map(checkRow)}
      </ul>
      <div class="toolbar">
        <p id="me" class="muted">
          Logged in as {me.value?.name} ({me.value?.role})
        </p>
        <Action onPress={logOut}>Log out</Action>
      </div>
    </>
  );
}

function faultCount(): number {
  const { sensors = [], box = [] } = pushed.health.value ?? {};
  return [...sensors, ...box].filter(({ ok }) => !ok).length;
}

export const health: Screen = {
  id: "health",
  title: "Health",
  icon: "M2 10h4l2-6 4 12 2-6h4",
  Panel: Health,
  badge: faultCount,
};
