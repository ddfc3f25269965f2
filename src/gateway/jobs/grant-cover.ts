import type { GrantTerm, NotGranted } from "../../protocol/plan.js";
import { type Code, Refusal } from "../../protocol/problem.js";
import type { Grant, Grants } from "../grants.js";
import type { Plan, PreviewedPlan } from "../plan.js";
import type { Scope } from "../rights.js";
import { needsPerson, permissionOf } from "../tool.js";

/** The most combinations of grants that are tried, since each needs a preview. */
const MOST_COMBINATIONS = 8;

/** The refusals that a grant's zone can cause. Any other would also happen without the grant. */
const CAUSED_BY_ZONES: Code[] = ["not_permitted", "blocked", "not_localized"];

/** A request that needs an approval or a grant. */
export interface Candidate {
  plan: Plan;
  sentAt: string | undefined;
  /** Milliseconds between `sentAt` and its arrival. Undefined if a clock was not set. */
  age: number | undefined;
  doubt: string | undefined;
  /** Checks the steps again, within these scopes as well as the roles' own. */
  check(scopes: Scope[]): Plan;
  preview(plan: Plan): Promise<PreviewedPlan>;
}

export interface GrantRules {
  grants: Pick<Grants, "list" | "whyEnded">;
  /** `limits.requestAge`, in seconds. */
  requestAge: number;
}

type Covered = { plan: PreviewedPlan; grants: Grant[] };

/**
 * Finds one grant for each requester, such that together they cover the plan. If there are none, it
 * returns the term that failed, or undefined if no requester has had a grant lately. It rejects if
 * the plan cannot run now for a reason unrelated to grants.
 */
export async function coverByGrants(
  candidate: Candidate,
  rules: GrantRules,
): Promise<Covered | NotGranted | undefined> {
  const { plan } = candidate;
  const agents = plan.requesters.map(({ id }) => id);
  const held = rules.grants.list().filter(({ agent }) => agents.includes(agent));
  const without = agents.filter((id) => !held.some(({ agent }) => agent === id));
  const [ended] = without.flatMap((agent) => rules.grants.whyEnded(agent) ?? []);
  if (ended) return { term: "expiry", reason: ended };
  if (held.length === 0) return undefined;
  if (without.length > 0) {
    const reason = `everyone in the chain of who asked needs a grant, and ${without[0]} has none`;
    return { term: "chain", reason };
  }
  const unfit = whyAlwaysAttended(candidate) ?? whyNotFresh(candidate, rules);
  if (unfit) return unfit;

  let combinations: Grant[][] = [[]];
  for (const agent of agents) {
    const own = held.filter((grant) => grant.agent === agent).reverse();
    const fitting = own.filter((grant) => toolsOutside(grant, plan).length === 0);
    if (fitting.length === 0) {
      const tools = toolsOutside(own[0] as Grant, plan).join(", ");
      return { term: "tool", reason: `${agent}'s grant does not name the tool ${tools}` };
    }
    combinations = combinations
      .flatMap((others) => fitting.map((grant) => [...others, grant]))
      .slice(0, MOST_COMBINATIONS);
  }
  let newest: NotGranted | undefined;
  for (const grants of combinations) {
    const outcome = await tryGrants(candidate, grants);
    if ("plan" in outcome) return outcome;
    newest ??= outcome;
  }
  return newest;
}

/**
 * The plan's tools that a grant lacks. Tools that always need a person are left out, because a
 * mission asks for one when it calls them.
 */
function toolsOutside(grant: Grant, { tools }: Plan): string[] {
  const needed = tools.filter((tool) => tool.risk !== "none" && !needsPerson(tool));
  return [...new Set(needed.map(permissionOf))].filter((name) => !grant.tools.includes(name));
}

function whyAlwaysAttended({ plan, doubt }: Candidate): NotGranted | undefined {
  const { tools, actions, mission } = plan;
  if (doubt) return { term: "doubt", reason: "the plan is in doubt, so a person must look at it" };
  if (mission) return undefined;
  const risky = tools.find(({ risk }) => risk === "sensitive" || risk === "critical");
  if (risky) {
    return { term: "risk", reason: `${risky.name} is ${risky.risk}, so it always needs a person` };
  }
  if (!actions.some(({ findOwner }) => findOwner)) return undefined;
  return { term: "owner", reason: "it touches somebody's things, so their owner must approve" };
}

/** Checks that `sentAt` is usable. A request that is too old has already been refused. */
function whyNotFresh({ sentAt, age }: Candidate, rules: GrantRules): NotGranted | undefined {
  const failed = (reason: string): NotGranted => ({ term: "sentAt", reason });
  if (sentAt === undefined) return failed("a grant needs the request's sentAt, and it has none");
  if (age === undefined) return failed("sentAt shows that a clock is not set");
  if (age > -rules.requestAge * 1000) return undefined;
  return failed(`sentAt is ${Math.round(-age / 1000)} s ahead of the gateway's clock`);
}

async function tryGrants(candidate: Candidate, grants: Grant[]): Promise<Covered | NotGranted> {
  const zones = grants.flatMap(({ zone }) => (zone === undefined ? [] : `"${zone}"`));
  const failed = (term: GrantTerm, what: string, error: unknown): NotGranted => {
    if (!(error instanceof Refusal)) throw error;
    return { term, reason: `${what}: ${error.message}` };
  };
  try {
    candidate.check(grants.map(({ maxSpeed }) => ({ maxSpeed })));
  } catch (error) {
    return failed("speed", "the grant limits the speed", error);
  }
  try {
    const plan = await candidate.preview(candidate.check(grants));
    const needsPerson = plan.preview?.needsPerson;
    return needsPerson ? { term: "unguarded", reason: needsPerson } : { plan, grants };
  } catch (error) {
    if (zones.length === 0 || !CAUSED_BY_ZONES.includes((error as Refusal).code)) throw error;
    return failed("zone", `the grant holds within the zone ${zones.join(" and ")}`, error);
  }
}
