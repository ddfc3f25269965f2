import { setTimeout as sleep } from "node:timers/promises";
import { TestGateway } from "../gateway.js";
import { isMotion, TestRobot } from "./robot.js";

const READY_MS = 30_000;

/** A gateway with the agent "ada", joined over DDS to the rclpy robot. It needs no test runner. */
export class RosRig {
  /** `robot` are robot.py's options, `settings` are as for `--set`, and `args` are for `run`. */
  static async create(domain, { robot = {}, settings = {}, args = [] } = {}) {
    const rig = Object.assign(new RosRig(), { args });
    [rig.robot, rig.gateway] = await Promise.all([
      TestRobot.start(domain, robot),
      TestGateway.create({ settings: { "robot.driver": "ros2", ...settings } }),
    ]);
    await rig.gateway.addTeam({ ada: {} });
    return rig;
  }

  async start() {
    await this.gateway.start({ env: this.robot.env, args: this.args });
    this.ada = await this.gateway.connect("ada");
    return this;
  }

  /** Resolves with what `status` gives, once it matches. */
  async sees(matches) {
    let state;
    for (const started = performance.now(); performance.now() < started + READY_MS; ) {
      state = (await this.gateway.api("/status")).body;
      if (matches(state)) return state;
      await sleep(50);
    }
    throw new Error(`the state stayed ${JSON.stringify(state)}`);
  }

  ready() {
    return this.sees(({ fault, localized, moving }) => fault === null && localized && !moving);
  }

  /** Asks for a motion and approves it. Resolves with the request's id. */
  async begin(tool, args) {
    const id = await this.ada.request(tool, args);
    await this.gateway.approve(await this.ada.approvalOf(id));
    return id;
  }

  async run(tool, args) {
    return this.ada.final(await this.begin(tool, args));
  }

  /** Resolves with the request's id once the base moves. */
  async setOff(tool = "drive", args = { distance: 3, speed: 0.2 }) {
    await this.ready();
    const moving = this.robot.next((event) => isMotion(event) && event.linear > 0.1);
    const id = await this.begin(tool, args);
    const final = await Promise.race([moving.then(() => undefined), this.ada.final(id)]);
    if (final) throw new Error(`it did not move: ${JSON.stringify(final)}`);
    await this.sees(({ moving }) => moving);
    return id;
  }

  async dispose() {
    await this.gateway.dispose();
    await this.robot.stop();
  }
}
