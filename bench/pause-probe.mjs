// Loaded into the hub with --import. On SIGUSR2 it prints the longest pauses of the hub's thread
// since the last signal, in milliseconds.
import { openSync, readSync } from "node:fs";

const TICK_MS = 2;

// The hub's children inherit its flags.
if (process.argv.includes("run")) {
  const [schedstat, buffer] = [openSync("/proc/thread-self/schedstat"), Buffer.alloc(128)];
  const read = () => {
    const text = buffer.toString("latin1", 0, readSync(schedstat, buffer, 0, buffer.length, 0));
    const [onCore, queued] = text.split(" ").map((nanoseconds) => Number(nanoseconds) / 1e6);
    return { wall: performance.now(), onCore, queued };
  };
  let last = read();
  let longest = { wall: 0, own: 0, onCore: 0 };
  setInterval(() => {
    const now = read();
    const wall = now.wall - last.wall;
    longest.wall = Math.max(longest.wall, wall);
    longest.own = Math.max(longest.own, wall - (now.queued - last.queued));
    longest.onCore = Math.max(longest.onCore, now.onCore - last.onCore);
    last = now;
  }, TICK_MS).unref();
  process.on("SIGUSR2", () => {
    console.error(`pauses ${JSON.stringify(longest)}`);
    longest = { wall: 0, own: 0, onCore: 0 };
  });
}
