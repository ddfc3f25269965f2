// Real gateways and real fleet clients, joined by links on which a test moves each message by hand.
import { Client } from "../../src/client/client.js";
import { Fleet } from "../../src/client/fleet/fleet.js";
import type { Claim, Journal } from "../../src/client/fleet/journal.js";
import type { Opener } from "../../src/client/fleet/member.js";
import type { Transport, TransportEvents } from "../../src/client/transport.js";
import type { Invitation } from "../../src/protocol/invitation.js";
import type { PublicState } from "../../src/protocol/status.js";
import { Entrance } from "../../src/router/entrance.js";
import type { ScriptedStep } from "./scripted-robot.js";
import { unitGateway } from "./unit-gateway.js";

export class SiteRobot {
  readonly hub = unitGateway();
  live = { router: this.hub.router, robot: this.hub.robot, gateway: this.hub.gateway };
  readonly links: SiteLink[] = [];
  /** All that any client ever sent it, for a network that brings something again, or very late. */
  readonly sent: Buffer[] = [];
  private readonly earlierSteps: ScriptedStep[] = [];

  /** Its wall clock is `skew` ms off the client's. Its monotonic clock is `hub.time`. */
  constructor(
    readonly name: string,
    skew: number,
  ) {
    this.hub.records.clock.wall = () => Date.now() + skew;
  }

  get steps(): ScriptedStep[] {
    return [...this.earlierSteps, ...this.live.robot.steps];
  }

  receive(payload: Buffer, stored = () => {}): void {
    const { router, gateway } = this.live;
    const stop = (by: string) => gateway.stopSwitch.latch(by);
    new Entrance(router, { messagesPerSecond: 1e6, stop }).receive("ada", payload, stored);
  }

  async crash(): Promise<void> {
    for (const link of this.links) link.cut();
    await this.hub.settle();
    this.earlierSteps.push(...this.live.robot.steps);
    this.live = await this.hub.restart();
  }
}

/** What is sent waits until `carry` is called, so a link that is left alone has failed silently. */
export class SiteLink implements Transport {
  private readonly waiting = { up: [] as (() => void)[], down: [] as (() => void)[] };
  private closeOutlet: (() => void) | undefined;
  private isDead = false;

  constructor(
    private readonly robot: SiteRobot,
    private readonly events: TransportEvents,
  ) {
    robot.links.push(this);
  }

  send(_session: string, payload: Buffer, acknowledged: () => void): void {
    if (this.isDead) return;
    this.robot.sent.push(payload);
    const { up, down } = this.waiting;
    up.push(() => this.robot.receive(payload, () => this.closeOutlet && down.push(acknowledged)));
  }

  carry(direction: "up" | "down", most = Infinity): void {
    for (const arrive of this.waiting[direction].splice(0, most)) arrive();
    const state = { online: true, jobs: this.robot.live.gateway.jobCount } as PublicState;
    if (direction === "down" && this.closeOutlet) this.events.state(state);
  }

  cut(): void {
    this.closeOutlet?.();
    this.closeOutlet = undefined;
    this.waiting.up.length = this.waiting.down.length = 0;
    this.events.down("cut");
  }

  mend(): void {
    if (this.closeOutlet || this.isDead) return;
    const { up, down } = this.waiting;
    this.closeOutlet = this.robot.live.router.mailboxes.open("ada", {
      send: (payload, _session, delivered) =>
        down.push(() => this.events.message(JSON.parse(`${payload}`), () => up.push(delivered))),
    });
    this.events.up();
    this.carry("down", 0);
  }

  /** As when the client's process dies: nothing that it says from now on is heard. */
  async close(): Promise<void> {
    this.isDead = true;
    this.cut();
  }

  robots = async () => [];
}

/** As the journal's files, in memory, since the disk's timing would not follow the seed. */
function journalOn(claims: Claim[]): Journal {
  let count = 0;
  return {
    async last() {
      count = claims.length;
      return claims.at(-1);
    },
    async add(claim) {
      claims[count] ??= claim;
      return claims[count++] as Claim;
    },
  };
}

/** A fleet client of all the robots. Clients that are given the same `claims` share a journal. */
export function siteClient(robots: SiteRobot[], claims: Record<string, Claim[]>) {
  const links: SiteLink[] = [];
  const openers = robots.map((robot): [string, Opener] => {
    const file = { robot: robot.name, agent: "ada", session: "ops" } as Invitation;
    const route = (events: TransportEvents) =>
      links[links.push(new SiteLink(robot, events)) - 1] as SiteLink;
    return [robot.name, (handlers) => new Client(file, handlers, route)];
  });
  const fleet = new Fleet({
    robots: new Map(openers),
    journalOf(id) {
      claims[id] ??= [];
      return journalOn(claims[id]);
    },
    onError: console.error,
  });
  for (const link of links) link.mend();
  const die = () => Promise.all([...links.map((link) => link.close()), fleet.close()]);
  return { fleet, links, die };
}
