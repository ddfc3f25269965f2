import { time } from "./measure.mjs";

/** `task` resolves with the number of stages that it has passed. */
export async function tasksPerSecond(task, { atOnce, tasks }) {
  const lane = async () => {
    for (let i = 0; i < tasks / atOnce; i++) {
      if ((await task()) !== 3) throw new Error("a task did not pass its three stages");
    }
  };
  return (1000 * tasks) / (await time(() => Promise.all(Array.from({ length: atOnce }, lane))));
}
