import { randomUUID } from "node:crypto";
import {
  type MissionConfig,
  type MissionTriggerConfig,
  triggeredInputs,
} from "../../config/sections/missions.js";
import type { Gateway } from "../../gateway/gateway.js";
import { writtenByConfig } from "../../gateway/jobs/authorship.js";
import type { Records } from "../../identity/records.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import { Trigger } from "./trigger.js";

/** An agent that was revoked or has left still counts: its runs are skipped, and the gateway starts. */
export function requireKnownAgent(
  name: string,
  { agent, session }: MissionTriggerConfig,
  { roles, sessions }: Pick<Records, "roles" | "sessions">,
): void {
  const refuse = (key: string, cause: string) =>
    new Refusal("invalid_args", `missions.${name}.trigger.${key}: ${cause}`);
  if (roles.typeEverHeld(agent) !== "remote") {
    throw refuse("agent", `there is no remote agent "${agent}"; add it with "interlock agent add"`);
  }
  if (!sessions.get(session)) throw refuse("session", `there is no session "${session}"`);
}

/**
 * Sends the request that the configured agent would have sent. So the run has that agent's rights
 * and grants and no others, whoever caused the event, and its answers go to that agent's mailbox.
 */
export function missionTrigger(
  name: string,
  mission: MissionConfig & { trigger: MissionTriggerConfig },
  router: Router,
  missions: Pick<Gateway["missions"], "isOpen">,
): Trigger {
  const { trigger } = mission;
  const { agent, session } = trigger;
  const { sessions, clock, audit } = router.records;
  requireKnownAgent(name, trigger, router.records);
  const port = new Port(agent, router, () => {});
  return new Trigger(`missions.${name}.trigger`, trigger, router, ({ event }) => {
    const about = { mission: name, agent, event };
    try {
      if (!sessions.admits(session, agent)) {
        throw new Refusal(
          "not_a_member",
          `${agent} is revoked, or not in the session "${session}"`,
        );
      }
      if (missions.isOpen(name, agent)) throw new Refusal("conflict", "its last run is still open");
      const { id, task } = port.send({
        id: `trigger-${randomUUID()}`,
        to: "gateway",
        type: "tool.request",
        session,
        sentAt: new Date(clock.wall()).toISOString(),
        body: writtenByConfig({
          mission: { name },
          inputs: triggeredInputs(mission, event),
          queue: true,
          words: event ? `Started by the event "${event}"` : "Started by its schedule",
        }),
      });
      audit.record("mission.triggered", "config", { ...about, request: id }, task);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      audit.record("mission.skipped", "config", { ...about, ...problemOf(error) });
    }
  });
}
