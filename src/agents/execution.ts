import { isRequest } from "../protocol/envelope.js";
import type { Router } from "../router/router.js";

/** Requests a plan's steps from the gateway, as one whole, and reports how they go. */
export function hostExecution(router: Router): void {
  const port = router.host(
    {
      id: "execution",
      type: "service",
      owner: "interlock",
      capabilities: ["execution"],
      tools: ["*"],
    },
    async (goal) => {
      if (!isRequest(goal)) return;
      const result = await port.request(
        { to: "gateway", type: "tool.request", body: goal.body, sentAt: goal.sentAt, cause: goal },
        (progress) => port.report(goal, progress as object),
      );
      port.answer(goal, result);
    },
    { relay: true },
  );
}
