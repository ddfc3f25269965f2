import type { TriggerConfig } from "../../config/sections/teamwork.js";
import type { Router } from "../../router/router.js";
import type { Workflows } from "../workflows/workflows.js";
import { Trigger } from "./trigger.js";

/** Starts a workflow as an agent of its own, which has the declared rights. */
export function workflowTrigger(
  name: string,
  config: TriggerConfig,
  router: Router,
  workflows: Pick<Workflows, "tasks">,
): Trigger {
  const { owner, tools, session, input } = config;
  const { sessions, clock, audit } = router.records;
  const id = `${name}.trigger`;
  const skip = (problem: object) => void audit.record("workflow.skipped", id, problem);
  const port = router.host({ id, type: "hosted", owner, tools }, ({ type, from, body }) => {
    if (type === "error" && from === "workflows") skip(body as object);
  });
  return new Trigger(`workflows.${name}.trigger`, config, router, (occasion) => {
    if (workflows.tasks.countOpen(id) > 0) {
      return skip({ code: "conflict", reason: "its last task is still running" });
    }
    // What the robot sees goes only to a task that may observe.
    const { observation: _, ...unobserved } = occasion;
    const told = tools.includes("observe") ? occasion : unobserved;
    if (!sessions.admits(session, id)) sessions.join(session, id, "config");
    port.send({
      to: "workflows",
      type: "workflow.start",
      session,
      sentAt: new Date(clock.wall()).toISOString(),
      body: { workflow: name, input: { ...input, ...told } },
    });
  });
}
