import { effect, signal } from "@preact/signals";
import type { Views } from "../../src/http/page/views.js";
import { pushed } from "../state.js";

const [FREE, OCCUPIED] = [0, 1];

type Grid = NonNullable<Views["map"]>;
type Colours = { floor: string; wall: string };

/** `hex` is "#rrggbb". */
function pixelOf(hex: string): number {
  const bytes = Uint8Array.from(`${hex}ff`.match(/\w\w/g) ?? [], (pair) => Number(`0x${pair}`));
  return new Uint32Array(bytes.buffer)[0] ?? 0;
}

function halved(picture: HTMLCanvasElement): HTMLCanvasElement {
  const [width, height] = [Math.ceil(picture.width / 2), Math.ceil(picture.height / 2)];
  const half = Object.assign(document.createElement("canvas"), { width, height });
  half.getContext("2d")?.drawImage(picture, 0, 0, picture.width / 2, picture.height / 2);
  return half;
}

/** The robot's map as a picture, one pixel a cell. */
export class Floor {
  /** Each picture is half as wide as the one before. */
  private painted?: { colours: string; pictures: HTMLCanvasElement[] };

  constructor(
    readonly grid: Grid,
    private readonly cells: Uint8Array,
  ) {}

  /** Halved `level` times. Shrinking a large map anew in every frame would be slow. */
  picture(colours: Colours, level: number): HTMLCanvasElement {
    const key = colours.floor + colours.wall;
    if (this.painted?.colours !== key) this.painted = { colours: key, pictures: [] };
    return (this.painted.pictures[level] ??=
      level === 0 ? this.paint(colours) : halved(this.picture(colours, level - 1)));
  }

  private paint({ floor, wall }: Colours): HTMLCanvasElement {
    const { width, height } = this.grid;
    const image = new ImageData(width, height);
    const palette = new Uint32Array(256);
    [palette[FREE], palette[OCCUPIED]] = [pixelOf(floor), pixelOf(wall)];
    const [pixels, cells] = [new Uint32Array(image.data.buffer), this.cells];
    for (let i = 0; i < cells.length; i++) pixels[i] = palette[cells[i] as number] as number;
    const picture = Object.assign(document.createElement("canvas"), { width, height });
    picture.getContext("2d")?.putImageData(image, 0, 0);
    return picture;
  }
}

export const floor = signal<Floor>();

async function load(grid: Grid): Promise<void> {
  const response = await fetch("api/map");
  const cells = new Uint8Array(await response.arrayBuffer());
  // Another size is of a newer map, which is announced next.
  if (response.ok && cells.length === grid.width * grid.height)
    floor.value = new Floor(grid, cells);
}

effect(() => {
  const grid = pushed.map.value;
  // If the fetch fails, so has the connection, and the map is announced again with the next one.
  if (grid) load(grid).catch(() => {});
  else floor.value = undefined;
});
