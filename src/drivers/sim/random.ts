/** Numbers from 0 up to 1, the same in every run with the same seed. */
export type Random = () => number;

export function seededRandom(seed: number): Random {
  let state = Math.imul(seed, 0x2c9277b5);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    // The low bits of such a sequence repeat soon, so the high ones are mixed in.
    return (Math.imul(state ^ (state >>> 15), 0x2c9277b5) >>> 0) / 2 ** 32;
  };
}

/** From -1 to 1 in a bell's shape, with a standard deviation of a third. */
export const jitter = (random: Random): number => (2 * (random() + random() + random())) / 3 - 1;
