import { type Perception, robotEvents } from "../../agents/perception.js";
import type { TriggerConfig } from "../../config/sections/teamwork.js";
import { isPlausibleTime } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Workflows } from "./workflows.js";

/** Returns the function that stops the schedule. With no `tick`, it only checks the settings. */
export async function runSchedule(name: string, config: TriggerConfig, tick?: () => void) {
  const { schedule, timezone, events } = config;
  const refuse = (key: string, cause: string) =>
    new Refusal("invalid_args", `workflows.${name}.trigger.${key}: ${cause}`);
  if (events.some((event) => !robotEvents.some((known) => known === event))) {
    throw refuse("events", `expected some of ${robotEvents.join(", ")}`);
  }
  if (schedule === undefined) return () => {};
  const { Cron } = await import("croner");
  try {
    const job = new Cron(schedule, { timezone, unref: true });
    job.nextRun();
    if (tick) job.schedule(tick);
    return () => job.stop();
  } catch (error) {
    throw refuse("schedule", problemOf(error).reason);
  }
}

/** Starts a workflow on a schedule or a robot event, as an agent with the declared rights. */
export class Trigger {
  private readonly port: Port;
  private stopSchedule: (() => void) | undefined;

  constructor(
    private readonly name: string,
    private readonly config: TriggerConfig,
    private readonly router: Router,
    private readonly workflows: Workflows,
  ) {
    const { owner, tools } = config;
    this.port = router.host({ id: `${name}.trigger`, type: "hosted", owner, tools }, (message) => {
      if (message.type === "error" && message.from === "workflows")
        this.skip(message.body as object);
    });
  }

  async start(perception: Pick<Perception, "on">): Promise<void> {
    this.stopSchedule = await runSchedule(this.name, this.config, () => {
      if (isPlausibleTime(this.router.records.clock.wall())) this.fire({});
    });
    perception.on("change", (event, observation) => {
      if (!this.stopSchedule || !this.config.events.includes(event)) return;
      // What the robot sees goes only to a task that may observe.
      this.fire(this.config.tools.includes("observe") ? { event, observation } : { event });
    });
  }

  stop(): void {
    this.stopSchedule?.();
    this.stopSchedule = undefined;
  }

  private fire(occasion: object): void {
    const { router, port } = this;
    const { sessions, clock } = router.records;
    const { session, input } = this.config;
    try {
      router.write(() => {
        if (this.workflows.tasks.countOpen(port.id) > 0) {
          this.skip({ code: "conflict", reason: "its last task is still running" });
          return;
        }
        if (!sessions.admits(session, port.id)) sessions.join(session, port.id, "config");
        port.send({
          to: "workflows",
          type: "workflow.start",
          session,
          sentAt: new Date(clock.wall()).toISOString(),
          body: { workflow: this.name, input: { ...input, ...occasion } },
        });
      });
    } catch (error) {
      router.emit("fault", port.id, error);
    }
  }

  private skip(problem: object): void {
    this.router.records.audit.record("workflow.skipped", this.port.id, problem);
  }
}
