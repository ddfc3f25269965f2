import { EventEmitter } from "node:events";
import type { Perception } from "../agents/perception.js";
import type { Config } from "../config/schema.js";
import type { Gateway } from "../gateway/gateway.js";
import { referringTo } from "../gateway/site-uses.js";
import type { Inference } from "../inference/inference.js";
import { Refusal } from "../protocol/problem.js";
import type { Router } from "../router/router.js";
import { RetentionHorizon } from "../store/retention-horizon.js";
import { ModelAgents } from "./agents/model-agents.js";
import { Bookings } from "./bookings/bookings.js";
import { hostContext } from "./context/context.js";
import { Documents } from "./documents/documents.js";
import { addChoices } from "./negotiation/choices.js";
import { Negotiations } from "./negotiation/negotiations.js";
import { missionTrigger } from "./triggers/mission-trigger.js";
import type { Trigger } from "./triggers/trigger.js";
import { workflowTrigger } from "./triggers/workflow-trigger.js";
import { loadWorkflows } from "./workflows/load.js";
import { Workflows } from "./workflows/workflows.js";

const PRUNE_EVERY_MS = 3_600_000;

export interface TeamworkServices {
  config: Config;
  router: Router;
  gateway: Pick<Gateway, "devices" | "toolbox" | "missions" | "site">;
  perception: Pick<Perception, "on">;
  models: Inference;
}

/** A misspelt tool would otherwise show only when its request is refused. */
function requireKnownTools({ agents, workflows }: Config, known: string[]): void {
  const lists = [
    ...Object.entries(agents).map(([id, { tools }]) => [`agents.${id}`, tools] as const),
    ...Object.entries(workflows).map(
      ([name, { trigger }]) => [`workflows.${name}.trigger`, trigger?.tools ?? []] as const,
    ),
  ];
  for (const [key, tools] of lists) {
    const unknown = tools.find((tool) => !known.includes(tool));
    if (unknown === undefined) continue;
    const cause = `there is no tool "${unknown}"; the tools are: ${known.join(", ")}`;
    throw new Refusal("invalid_args", `${key}.tools: ${cause}`);
  }
}

/** All that lets agents of different owners work together. `changed` is for tasks and bookings. */
export class Teamwork extends EventEmitter<{ changed: [] }> {
  readonly workflows: Workflows;
  readonly bookings: Bookings;
  private readonly agents: ModelAgents;
  private readonly documents: Documents;
  private readonly negotiations: Negotiations;
  private readonly triggers: Trigger[];
  private readonly horizon: RetentionHorizon;
  private pruning: NodeJS.Timeout | undefined;

  constructor(private readonly services: TeamworkServices) {
    super();
    const { config, router, gateway, models } = services;
    const changed = () => void this.emit("changed");
    this.horizon = new RetentionHorizon(router.records, config.retention.days);
    requireKnownTools(config, gateway.toolbox.names());
    hostContext(router);
    this.documents = new Documents(router);
    this.negotiations = new Negotiations(router, config.negotiation);
    addChoices(router, this.negotiations);
    this.bookings = new Bookings(router, gateway, this.negotiations, config.bookings, changed);
    const definitions = loadWorkflows(config, router.records, gateway.toolbox.names());
    gateway.site.addUses((_, name) => referringTo(name, "workflow", [...definitions]));
    this.workflows = new Workflows(router, definitions, config.limits, changed);
    // After the services, so that an agent cannot take one's name.
    this.agents = new ModelAgents(config.agents, router, gateway.toolbox, models);
    this.triggers = [
      ...Object.entries(config.workflows).flatMap(([name, { trigger }]) =>
        trigger ? workflowTrigger(name, trigger, router, this.workflows) : [],
      ),
      ...Object.entries(config.missions).flatMap(([name, { trigger, ...mission }]) =>
        trigger ? missionTrigger(name, { ...mission, trigger }, router, gateway.missions) : [],
      ),
    ];
  }

  async start(): Promise<void> {
    const { router, perception } = this.services;
    const { roles } = router.records;
    // An agent that was taken out of the config would swallow whatever is sent to it.
    for (const { id, type } of roles.list()) {
      if (type === "hosted" && !router.isOnline(id)) roles.revoke(id, "config");
    }
    this.workflows.start();
    this.agents.start();
    this.negotiations.start((open) => this.bookings.noteContest(open));
    for (const trigger of this.triggers) await trigger.start(perception);
    this.pruning = setTimeout(() => this.prune(), PRUNE_EVERY_MS / 60).unref();
  }

  async stop(): Promise<void> {
    clearTimeout(this.pruning);
    for (const part of [
      ...this.triggers,
      this.agents,
      this.workflows.tasks,
      this.negotiations.table,
    ]) {
      part.stop();
    }
  }

  /** Deletes what ended longer ago than messages are kept. */
  private prune(): void {
    const { store } = this.services.router.records;
    const before = this.horizon.cutoff();
    const { workflows, negotiations, agents, documents, bookings } = this;
    const tables = [
      workflows.tasks,
      negotiations.table,
      agents.turns,
      documents,
      bookings.calendar,
    ];
    let more = false;
    store.writeEventually((tx) => {
      more = tables.some((table) => table.prune(tx, before));
    });
    this.pruning = setTimeout(() => this.prune(), more ? 50 : PRUNE_EVERY_MS).unref();
  }
}
