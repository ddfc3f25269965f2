import { setTimeout as sleep } from "node:timers/promises";
import { TestAgent } from "../support/agent.js";

const RETRY_MS = 100;

/**
 * An agent that reconnects, and then sends again all that was not acknowledged. mqtt.js would do that
 * one message at a time, and under load never catch up.
 */
export class SteadyAgent extends TestAgent {
  unacknowledged = new Set();

  async stayConnected(url) {
    while (!this.isClosed && !(await this.connect(url).catch(() => false))) await sleep(RETRY_MS);
    this.isSubscribed = true;
    this.client.once("close", async () => {
      this.isSubscribed = false;
      this.client.end(true);
      await sleep(RETRY_MS);
      if (!this.isClosed) await this.stayConnected(url);
    });
    for (const send of this.unacknowledged) send();
  }

  /** Resolves on the acknowledgement, over whichever connection. */
  publish(payload) {
    return new Promise((resolve) => {
      const send = () =>
        super.publish(payload).then(
          () => resolve(this.unacknowledged.delete(send)),
          () => {},
        );
      this.unacknowledged.add(send);
      if (this.isSubscribed) send();
    });
  }

  close() {
    this.isClosed = true;
    this.client.end(true);
  }
}
