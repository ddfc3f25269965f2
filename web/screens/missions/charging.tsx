import { useSignal } from "@preact/signals";
import { act } from "../../api.js";
import { pushed } from "../../state.js";
import { Action, Button } from "../../ui/actions.js";
import { Row, Tag } from "../../ui/rows.js";
import { sentence } from "../../words.js";

const STATES = { going: "on its way", charging: "charging" };

/** Switching on approves every trip to the charger in advance, so it takes two presses. */
export function Charging() {
  const { charger, switchedOnBy, state, problem } = pushed.missions.value?.charging ?? {};
  const isAsking = useSignal(false);
  if (!charger) return null;
  const switchTo = (on: boolean) => {
    isAsking.value = false;
    return act("PUT", "/charging", { on });
  };
  const more = (
    <>
      {problem && <p class="bad">{sentence(problem.reason)}</p>}
      {isAsking.value && !switchedOnBy && (
        <Action class="primary" onPress={() => switchTo(true)}>
          Switch on now
        </Action>
      )}
    </>
  );
  return (
    <>
      <h2>Charging</h2>
      <ul id="charging" class="rows">
        <Row
          title={switchedOnBy ? `On, in the name of ${switchedOnBy}` : "Off"}
          detail={`While it is on, a low battery sends the robot to ${charger} with nobody approving.`}
          more={more}
        >
          {state && state !== "idle" && <Tag tone="busy">{STATES[state]}</Tag>}
          {switchedOnBy ? (
            <Action class="quiet" onPress={() => switchTo(false)}>
              Switch off
            </Action>
          ) : (
            <Button class="quiet" onPress={() => (isAsking.value = !isAsking.value)}>
              {isAsking.value ? "Leave it off" : "Switch on…"}
            </Button>
          )}
        </Row>
      </ul>
    </>
  );
}
