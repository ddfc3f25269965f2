import type { GoalBody } from "../../src/http/goal.js";
import { act } from "../api.js";
import { sendGoal, sendTo } from "../goals.js";
import { hasRole, me, pushed } from "../state.js";
import { Action, Form, Needs, Submit } from "../ui/actions.js";
import { Row } from "../ui/rows.js";
import type { Screen } from "../ui/screen.js";
import { isOpen, metres, outcomeOf } from "../words.js";
import { Jog } from "./jog.js";
import { Site } from "./site.js";

function describe(goal: GoalBody): string {
  if ("text" in goal) return `“${goal.text}”`;
  if ("mission" in goal) {
    return typeof goal.mission === "string" ? "A mission" : `Mission “${goal.mission.name}”`;
  }
  const [first, second] = goal.steps;
  if (first?.tool !== "go_to" || second) return goal.steps.map(({ tool }) => tool).join(", ");
  const { place, x, y } = first.args;
  return `Go to ${place ?? [Number(x), Number(y)].map(metres).join(", ")}`;
}

function Goals() {
  const own = (pushed.goals.value ?? []).filter(({ by }) => by === me.value?.name).slice(-5);
  return (
    <ul id="goals" class="rows">
      {own.reverse().map(({ id, goal, status }) => (
        <Row key={id} title={describe(goal)} detail={status ? outcomeOf(status).text : "Planning…"}>
          {(!status || isOpen(status)) && (
            <Action
              class="quiet"
              label={`Cancel ${describe(goal)}`}
              onPress={() => act("DELETE", `/requests/${id}`)}
            >
              Cancel
            </Action>
          )}
        </Row>
      ))}
    </ul>
  );
}

const Drive = () => (
  <>
    <Needs least="operator" label="Drive">
      <h2>Send the robot</h2>
      <Form<"text">
        class="row"
        onSubmit={async ({ text }, form) => (await sendGoal({ text })) && form.reset()}
      >
        <input
          name="text"
          aria-label="Instruction"
          placeholder="Tell it what to do"
          maxLength={2000}
          autocomplete="off"
          required
        />
        <Submit class="primary">Send</Submit>
      </Form>
      <div id="places" class="chips">
        {Object.keys(pushed.site.value?.places ?? {}).map((place) => (
          <Action key={place} label={`Go to ${place}`} onPress={() => sendTo({ place })}>
            {place}
          </Action>
        ))}
      </div>
      <h2>Jog</h2>
      <p class="muted">It creeps while you hold a button. The guard still applies.</p>
      <Jog />
      <h2>Your requests</h2>
      <Goals />
    </Needs>
    {hasRole("admin") && <Site />}
  </>
);

export const drive: Screen = { id: "drive", title: "Drive", Panel: Drive, withMap: true };
