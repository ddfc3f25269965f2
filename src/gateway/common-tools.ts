import { LANGUAGE_GUIDE } from "../missions/guide.js";
import type { Description } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import type { Observation, Robot } from "../protocol/robot.js";
import type { Router } from "../router/router.js";
import type { Detections } from "./cameras/detections.js";
import { requireState } from "./devices.js";
import type { NamedMissions } from "./missions/named-missions.js";
import { rolesOf } from "./rights.js";
import { type Site, zoneAliasesOf } from "./site.js";
import type { StopSwitch } from "./stop-switch.js";
import { objectSchema, type Tool } from "./tool.js";
import type { Toolbox } from "./toolbox.js";

interface Observed {
  robot: Pick<Robot, "state" | "hiccup">;
  stopSwitch: Pick<StopSwitch, "stopped">;
  detections: Pick<Detections, "current">;
}

export function observe({ robot, stopSwitch, detections }: Observed): Observation {
  const state = requireState(robot);
  const { pose, localized, distanceAhead, sectors, battery, joints, still, fault } = state;
  const status = { moving: !still, stopped: stopSwitch.stopped, faults: fault ? [fault] : [] };
  const { current } = detections;
  const seen = current && { detections: current };
  return { pose, localized, distanceAhead, sectors, battery, joints, ...status, ...seen };
}

export function observeTool(observed: Observed): Tool {
  return {
    name: "observe",
    description: "The robot's pose, the free distance around it, its faults, and any detections.",
    risk: "none",
    repeatable: true,
    schema: () => objectSchema(),
    prepare: () => ({
      summary: "Look around",
      run(signal) {
        const { state, hiccup } = observed.robot;
        if (state || !hiccup) return observe(observed);
        return hiccup.passed(signal).then(() => observe(observed));
      },
    }),
  };
}

export function stopTool(stop: StopSwitch): Tool {
  return {
    name: "stop",
    description: "Stop the robot, until an operator releases it.",
    risk: "none",
    forEveryone: true,
    // Extra arguments are allowed, because a stop must never be refused for its form.
    schema: () => ({ type: "object", properties: {} }),
    prepare: (_, { request }) => ({
      summary: "Stop the robot",
      run: () => stop.latch(request.chain[0] ?? request.from),
    }),
  };
}

export function cancelTool({ log, requests }: Router): Tool<{ request: string }> {
  return {
    name: "cancel",
    description: "Cancel one of your own requests, by its id.",
    risk: "none",
    forEveryone: true,
    schema: () => objectSchema({ request: { type: "string", maxLength: 128 } }, ["request"]),
    prepare({ request: id }, { request: { from } }) {
      const target = log.sent(from, id);
      if (!target) throw new Refusal("not_permitted", `${from} has no request "${id}"`);
      return {
        summary: `Cancel ${id}`,
        run(signal) {
          const cancelled = requests.isOpen(target.seq);
          requests.cancel(target.seq, new Refusal("cancelled", `${from} cancelled it`, [from]));
          // The target may be the very plan that this step is in.
          signal.throwIfAborted();
          return { cancelled };
        },
      };
    },
  };
}

export function describeTool(
  robot: string,
  router: Router,
  toolbox: Toolbox,
  site: Site,
  named: Pick<NamedMissions, "describe">,
): Tool {
  const { roles, sessions } = router.records;
  return {
    name: "describe",
    description:
      "Your tools with their schemas and limits, the places, your sessions and peers, and how to write a mission.",
    repeatable: true,
    risk: "none",
    forEveryone: true,
    schema: () => objectSchema(),
    prepare: (_, { request, limits }) => ({
      summary: "Describe the robot",
      run(): Description {
        const shared = sessions
          .list()
          .filter(({ id }) => request.chain.every((agent) => sessions.admits(id, agent)));
        const peers = roles
          .list()
          .filter(({ id }) => !request.chain.includes(id))
          .filter(({ id }) => shared.some((session) => sessions.admits(session.id, id)));
        const chain = rolesOf(request, router.records);
        return {
          robot,
          tools: toolbox.describe(chain, limits),
          impossible: toolbox.impossible(),
          places: site.places,
          zones: Object.keys(site.zones),
          zoneAliases: zoneAliasesOf(site.zones),
          missions: {
            language: LANGUAGE_GUIDE,
            functions: toolbox.describe(chain, limits, true),
            named: named.describe(),
          },
          sessions: shared.map(({ id, goal, members }) => ({ id, goal, members: [...members] })),
          peers: peers.map(({ id, owner, capabilities }) => ({
            id,
            owner,
            capabilities,
            online: router.isOnline(id),
          })),
        };
      },
    }),
  };
}
