import type { Records } from "../../identity/records.js";
import type { Role } from "../../identity/roles.js";
import { Refusal } from "../../protocol/problem.js";
import type { Message } from "../../router/message.js";
import type { Grant, Grants } from "../grants.js";
import { type Plan, redrawnBound } from "../plan.js";
import { rolesOf } from "../rights.js";
import type { Site } from "../site.js";
import type { Toolbox } from "../toolbox.js";

/** The people or grants that allowed a plan to run. A harmless plan needs neither. */
export interface Authority {
  signers: string[];
  grants: Grant[];
}

export interface PermitParts {
  records: Records;
  toolbox: Pick<Toolbox, "permitted">;
  site: Site;
  grants: Pick<Grants, "list">;
}

const scopesOf = (chain: Role[]) => JSON.stringify(chain.map(({ scope }) => scope));

/** Checks that a request's rights and approval still hold. Its methods throw a Refusal if not. */
export class Permit {
  private readonly scopes: string;

  constructor(
    private readonly parts: PermitParts,
    private readonly request: Message,
    private readonly asked: Plan,
  ) {
    this.scopes = scopesOf(rolesOf(request, parts.records));
  }

  requireRights(): void {
    const { records, toolbox, site } = this.parts;
    const chain = rolesOf(this.request, records);
    for (const { name } of this.asked.tools) toolbox.permitted(name, chain);
    if (scopesOf(chain) !== this.scopes || redrawnBound(this.asked, site)) {
      throw new Refusal("not_permitted", "the requester's limits changed after it asked");
    }
  }

  /** `plan` is as it was authorised, which a grant may have narrowed. */
  requireAuthority({ signers, grants: used }: Authority, plan: Plan): void {
    const { records, grants, site } = this.parts;
    const gone = signers.find((name) => !records.operators.get(name));
    if (gone) throw new Refusal("not_permitted", `${gone}, who approved it, is revoked`);
    const inForce = used.length > 0 ? grants.list().map(({ id }) => id) : [];
    if (used.some(({ id }) => !inForce.includes(id))) {
      throw new Refusal("expired", "the grant that it ran under has ended");
    }
    const zone = redrawnBound(plan, site);
    if (zone) throw new Refusal("not_permitted", `the zone "${zone}" of its grant was changed`);
  }
}
