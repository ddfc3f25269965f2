import type { SimScene } from "../../protocol/camera.js";
import type { GridMap } from "../../protocol/sensors.js";
import type { ImageMessage } from "../ros2/camera-types.js";
import { World } from "./world.js";

const [WIDTH, HEIGHT] = [640, 480];
/** In pixels. It gives a view 77° wide. */
const FOCAL_LENGTH = 400;
/** Metres. */
const [LENS_HEIGHT, WALL_HEIGHT, DISC_HEIGHT, RANGE, TILE] = [0.4, 2, 1, 30, 0.5];

type Colour = readonly [red: number, green: number, blue: number];
const CEILING: Colour = [236, 238, 240];
const WALLS: Colour[] = [
  [120, 150, 190],
  [108, 138, 178],
];
const TILES: Colour[] = [
  [150, 146, 140],
  [172, 168, 160],
];
const DISC: Colour = [230, 70, 30];

const parity = (x: number, y: number) => (Math.floor(x / TILE) + Math.floor(y / TILE)) & 1;

/** A level camera at the base's centre that looks ahead: blue walls, a tiled floor, red obstacles. */
export class SimCamera {
  private readonly walls: World;

  constructor(map: GridMap | undefined) {
    this.walls = new World(map);
  }

  render({ pose, discs }: Omit<SimScene, "at">): Omit<ImageMessage, "header"> {
    const data = new Uint8Array(WIDTH * HEIGHT * 3);
    const things = new World(undefined);
    for (const { x, y, radius } of discs) things.drop([x, y], radius);
    for (let column = 0; column < WIDTH; column++) {
      const aside = Math.atan((WIDTH / 2 - column - 0.5) / FOCAL_LENGTH);
      const angle = pose.yaw + aside;
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const toWall = this.walls.cast(pose.x, pose.y, angle, RANGE);
      const toDisc = things.cast(pose.x, pose.y, angle, Math.min(RANGE, toWall));
      // A little into the wall, since its face may lie on the very border of two stripes.
      const wall = WALLS[parity(pose.x + (toWall + 0.01) * cos, pose.y + (toWall + 0.01) * sin)];
      for (let row = 0; row < HEIGHT; row++) {
        // Metres that the ray climbs for each metre over the floor.
        const slope = ((HEIGHT / 2 - row - 0.5) / FOCAL_LENGTH) * Math.cos(aside);
        const toFloor = slope < 0 ? -LENS_HEIGHT / slope : Infinity;
        let [colour, distance]: [Colour | undefined, number] = [CEILING, 0];
        if (toDisc < toFloor && LENS_HEIGHT + slope * toDisc < DISC_HEIGHT) {
          colour = DISC;
          distance = toDisc;
        } else if (toWall < toFloor && LENS_HEIGHT + slope * toWall < WALL_HEIGHT) {
          colour = wall;
          distance = toWall;
        } else if (slope < 0) {
          colour = TILES[parity(pose.x + toFloor * cos, pose.y + toFloor * sin)];
          distance = toFloor;
        }
        const light = 1 - Math.min(distance, RANGE / 2) / RANGE;
        const at = (row * WIDTH + column) * 3;
        for (let i = 0; i < 3; i++) data[at + i] = ((colour as Colour)[i] as number) * light;
      }
    }
    const layout = { encoding: "rgb8", isBigEndian: false, step: WIDTH * 3 };
    return { width: WIDTH, height: HEIGHT, ...layout, data };
  }
}
