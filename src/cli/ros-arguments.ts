/** A launch file appends `--ros-args …`, perhaps twice. Each group runs to a `--` or to the end. */
export function splitRosArguments(all: string[]): { own: string[]; ros: string[] } {
  const split = { own: [] as string[], ros: [] as string[] };
  let inGroup = false;
  for (const argument of all) {
    inGroup ||= argument === "--ros-args";
    split[inGroup ? "ros" : "own"].push(argument);
    if (argument === "--") inGroup = false;
  }
  return split;
}
