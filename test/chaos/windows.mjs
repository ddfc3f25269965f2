// When the base was allowed to move, and for which request, by what the operator and the agents did.
import { GRANTS } from "./site.mjs";

/** For a command that was already on its way to the robot. */
export const IN_FLIGHT_MS = 100;

/** An approval that got no answer, because the hub was killed, may have been taken. */
const mayHaveCounted = ({ status }) => status === 200 || status === 0;

/** Each is `{request, from, to, maxSpeed}`. One request may have several, as after a restart. */
export function motionWindows({ of, ofKind }) {
  return ofKind("job", "overreach", "denied").flatMap((request) => {
    const { id, agent, at, acked = Infinity, answers, final } = request;
    // A stop ends all that runs or waits, so nothing of it may move after the release.
    const stop = of("stop").find((one) => one.at > acked);
    const end = Math.min(final?.at ?? Infinity, stop?.until ?? Infinity);
    const windows = of("approve")
      .filter((approval) => approval.request === id && mayHaveCounted(approval))
      .map((approval) => ({ from: approval.at, to: end }));
    const first = answers.find(({ outcome }) => ["awaiting_approval", "running"].includes(outcome));
    if (request.granted && first?.outcome !== "awaiting_approval") {
      const revoked = of("revoke").find(
        (one) => one.status === 200 && one.agent === agent && one.until > at,
      );
      const to = Math.min(end, revoked?.until ?? Infinity);
      windows.push({ from: at, to, maxSpeed: GRANTS[agent].maxSpeed });
    }
    return windows.map((window) => ({ ...window, request, to: window.to + IN_FLIGHT_MS }));
  });
}
