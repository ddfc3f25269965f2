import { expect, onTestFinished, test } from "vitest";
import { TestGateway } from "../support/gateway.js";

test("an agent's outputSchema that is no JSON Schema stops the start, and names the agent", async () => {
  const outputSchema = { type: "string", minLength: -1 };
  const gateway = await TestGateway.create();
  onTestFinished(() => gateway.dispose());
  const settings = { agents: { writer: { owner: "ann", role: "a writer", outputSchema } } };
  await expect(gateway.start({ settings })).rejects.toThrow(
    /agents\.writer: .*minLength must be >= 0/,
  );
});
