import { expect, test } from "vitest";
import { Slots } from "./slots.js";

test("a slot goes to the highest priority, then in order, and not to one that was cancelled", async () => {
  const slots = new Slots(["slot"]);
  const [never, cancel] = [new AbortController(), new AbortController()];
  await slots.take("low", never.signal);
  const order = [];
  const use = async (name, priority, { signal } = never) => {
    const slot = await slots.take(priority, signal);
    order.push(name);
    slots.giveBack(slot);
  };
  const uses = [
    use("d", "low"),
    use("b", "normal"),
    use("x", "high", cancel),
    use("c", "normal"),
    use("a", "high"),
  ];
  cancel.abort();
  slots.giveBack("slot");
  await Promise.allSettled(uses);
  expect(order).toEqual(["a", "b", "c", "d"]);
});
