import { Refusal } from "../../protocol/problem.js";
import { CancelIgnored } from "../driver.js";
import type { ActionClient, GoalHandle } from "./rcl.js";
import type { RosNode } from "./ros-node.js";

const ANSWER_MS = 3000;
const POLL_MS = 100;
const CANCEL_AGAIN_MS = 500;
const STATUSES: Record<number, ActionEnd["status"]> = { 4: "succeeded", 5: "cancelled" };

/** Judge by `status`: a goal that was pre-empted is aborted with an error code of 0. */
export interface ActionEnd<Result = unknown> {
  status: "succeeded" | "cancelled" | "aborted";
  result: Result;
}

/** An action client that never waits for ever, as rclnodejs's does when the server is gone. */
export class RosAction<Result = unknown> {
  private readonly client: ActionClient;
  /** With the namespace and remaps applied. */
  readonly name: string;

  constructor(ros: RosNode, type: string, name: string) {
    this.name = ros.node.resolveTopicName(name);
    this.client = new ros.rcl.ActionClient(ros.node, ros.requireType(type), this.name);
  }

  get isAvailable(): boolean {
    return this.client.isActionServerAvailable();
  }

  /**
   * If `signal` aborts or the time is up, it cancels the goal and rejects with the cause, or with
   * CancelIgnored if the server does not end the goal.
   */
  async run(goal: object, signal: AbortSignal, timeoutMs: number): Promise<ActionEnd<Result>> {
    signal.throwIfAborted();
    if (!this.isAvailable) throw new Refusal("unavailable", `nothing serves ${this.name}`);
    const sent = this.client.sendGoal(goal);
    const ended = sent.then((handle) => this.endOf(handle));
    const watch = this.watch(sent, signal, timeoutMs);
    try {
      return await Promise.race([ended, watch.givenUp]);
    } catch (cause) {
      if (await this.goesOnAfterCancel(sent, ended, signal.aborted)) {
        throw new CancelIgnored(`${this.name} has not ended the goal that was cancelled`);
      }
      throw cause;
    } finally {
      watch.end();
    }
  }

  private async goesOnAfterCancel(
    sent: Promise<GoalHandle>,
    ended: Promise<unknown>,
    isAborted: boolean,
  ) {
    // A goal that has no answer yet may still be accepted. It gets its cancels then.
    const goesOn = sent.then(
      (handle) => this.outlastsCancels(handle, ended),
      () => false,
    );
    const isAnswered = this.isAvailable && (await settlesWithin(sent, ANSWER_MS));
    return isAnswered ? goesOn : isAborted && this.isAvailable;
  }

  /** The answer to a cancel promises nothing, so it is repeated until the goal has ended. */
  private async outlastsCancels(handle: GoalHandle, ended: Promise<unknown>): Promise<boolean> {
    if (!handle.accepted) return false;
    for (let waited = 0; waited < ANSWER_MS; waited += CANCEL_AGAIN_MS) {
      handle.cancelGoal().catch(() => {});
      if (!this.isAvailable || (await settlesWithin(ended, CANCEL_AGAIN_MS))) return false;
    }
    return this.isAvailable;
  }

  private async endOf(handle: GoalHandle): Promise<ActionEnd<Result>> {
    if (!handle.accepted)
      throw new Refusal("tool_failed", `${this.name} rejected the goal; is its node active?`);
    const result = (await handle.getResult()) as Result;
    return { status: STATUSES[handle.status] ?? "aborted", result };
  }

  private watch(sent: Promise<GoalHandle>, signal: AbortSignal, timeoutMs: number) {
    let end = () => {};
    const givenUp = new Promise<never>((_, reject) => {
      const late = (what: string) => () => reject(new Refusal("timeout", `${this.name} ${what}`));
      const unanswered = setTimeout(late("did not answer"), ANSWER_MS);
      const overdue = setTimeout(late(`took over ${timeoutMs / 1000} s`), timeoutMs);
      const poll = setInterval(() => {
        if (!this.isAvailable) reject(new Refusal("unavailable", `${this.name} went away`));
      }, POLL_MS);
      const abort = () => reject(signal.reason);
      signal.addEventListener("abort", abort);
      sent.then(() => clearTimeout(unanswered), reject);
      end = () => {
        for (const timer of [unanswered, overdue, poll]) clearTimeout(timer);
        signal.removeEventListener("abort", abort);
      };
    });
    return { givenUp, end };
  }
}

function settlesWithin(promise: Promise<unknown>, milliseconds: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds, false);
    const settled = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}
