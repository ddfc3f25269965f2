import { readFileSync } from "node:fs";
import sharp from "sharp";

/** The colour at a share of a JPEG's width and height: "red", "green", "blue" or "grey". */
export async function colourOf(jpeg, across = 0.5, down = 0.5) {
  const { data, info } = await sharp(jpeg).raw().toBuffer({ resolveWithObject: true });
  const at = 3 * (Math.floor(down * info.height) * info.width + Math.floor(across * info.width));
  const rgb = [...data.subarray(at, at + 3)];
  if (Math.max(...rgb) - Math.min(...rgb) < 30) return "grey";
  return ["red", "green", "blue"][rgb.indexOf(Math.max(...rgb))];
}

/** The id of a hub's camera process; undefined if none runs. */
export function cameraProcessOf(hub) {
  const read = (path) => readFileSync(`/proc/${path}`, "utf8");
  const children = read(`${hub}/task/${hub}/children`).split(" ").filter(Boolean);
  return children.map(Number).find((pid) => read(`${pid}/cmdline`).includes("camera-main"));
}
