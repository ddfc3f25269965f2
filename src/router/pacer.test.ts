import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pacer } from "./pacer.js";

test("work runs at once until the turn's slice is used, and the rest in later turns, in order", async () => {
  let now = 0;
  const pacer = new Pacer({ monotonic: () => now });
  const done: number[] = [];
  const add = (id: number) =>
    pacer.run(() => {
      done.push(id);
      now += 3;
    });
  for (const id of [1, 2, 3, 4, 5]) add(id);
  expect(done).toEqual([1, 2]);
  await nextTurn();
  add(6);
  expect(done).toEqual([1, 2, 3, 4]);
  await nextTurn();
  expect(done).toEqual([1, 2, 3, 4, 5, 6]);
});
