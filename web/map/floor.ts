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

/** The robot's map as a picture, one pixel a cell. */
export class Floor {
  private painted?: { colours: string; picture: HTMLCanvasElement };

  constructor(
    readonly grid: Grid,
    private readonly cells: Uint8Array,
  ) {}

  picture({ floor, wall }: Colours): HTMLCanvasElement {
    if (this.painted?.colours === floor + wall) return this.painted.picture;
    const { width, height } = this.grid;
    const image = new ImageData(width, height);
    const palette = new Uint32Array(256);
    [palette[FREE], palette[OCCUPIED]] = [pixelOf(floor), pixelOf(wall)];
    const [pixels, cells] = [new Uint32Array(image.data.buffer), this.cells];
    for (let i = 0; i < cells.length; i++) pixels[i] = palette[cells[i] as number] as number;
    const picture = Object.assign(document.createElement("canvas"), { width, height });
    picture.getContext("2d")?.putImageData(image, 0, 0);
    this.painted = { colours: floor + wall, picture };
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
