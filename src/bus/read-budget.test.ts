import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { ReadBudget } from "./read-budget.js";

const CHUNK = Buffer.alloc(200 * 1024);

/** A stream that is read as aedes reads a socket. `chunks` has the length of each that was read. */
function connect(budget: ReadBudget) {
  const [socket, chunks] = [new PassThrough({ objectMode: true }), [] as number[]];
  budget.apply(socket);
  const read = () => {
    for (let chunk = socket.read(); chunk; chunk = socket.read()) chunks.push(chunk.length);
  };
  return { socket: socket.on("readable", read), chunks, read };
}

test("a flood is read over several turns, all of it, and another's stop at once", async () => {
  const budget = new ReadBudget();
  const [flood, button] = [connect(budget), connect(budget)];
  for (let i = 0; i < 9; i++) flood.socket.push(CHUNK);
  button.socket.push(Buffer.from("stop"));
  flood.read();
  button.read();
  expect([flood.chunks.length, button.chunks]).toEqual([3, [4]]);
  await nextTurn();
  expect(flood.chunks).toHaveLength(6);
  await nextTurn();
  expect(flood.chunks).toHaveLength(9);
});
