import type { Client } from "./rcl.js";
import type { RosNode } from "./ros-node.js";

/** No id and no stamp means every goal. */
const EVERY_GOAL = {
  goal_info: { goal_id: { uuid: new Uint8Array(16) }, stamp: { sec: 0, nanosec: 0 } },
};

/** Cancels every goal of an action, whoever sent it. It needs no bindings for the action's type. */
export class Canceller {
  private readonly client: Client;

  constructor(ros: RosNode, action: string) {
    const service = `${ros.node.resolveTopicName(action)}/_action/cancel_goal`;
    this.client = ros.node.createClient("action_msgs/srv/CancelGoal", service);
  }

  /** Returns whether there is a server to send it to. */
  cancelAll(): boolean {
    if (!this.client.isServiceServerAvailable()) return false;
    this.client.sendRequest(EVERY_GOAL, () => {});
    return true;
  }
}
