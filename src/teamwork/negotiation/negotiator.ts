/** What an owner privately wants. */
export interface Stance<Option> {
  /** What it would be willing to put forward. */
  wishes: Option[];
  /** From 0, just bearable, to 1. Undefined if the option breaks a hard limit. */
  worth(option: Option): number | undefined;
}

export type Move<Option> = { accept: Option } | { offer: Option[] } | { reject: true };

/**
 * The built-in negotiator. It begins by asking for its best, and lowers its demand evenly until, in
 * the last round, anything within its hard limits will do. So whoever loses less gives way first.
 */
export function chooseMove<Option>(
  { wishes, worth }: Stance<Option>,
  offered: Option[],
  { round, rounds }: { round: number; rounds: number },
): Move<Option> {
  const demand = Math.max(0, 1 - (round - 1) / (rounds - 1));
  const goodEnough = (options: Option[]) =>
    options
      .map((option) => ({ option, value: worth(option) ?? -1 }))
      .filter(({ value }) => value >= demand)
      .sort((a, b) => b.value - a.value)
      .map(({ option }) => option);
  const [accept] = goodEnough(offered);
  if (accept !== undefined) return { accept };
  const offer = round > rounds ? [] : goodEnough(wishes);
  return offer.length > 0 ? { offer } : { reject: true };
}
