import type { Point } from "../../src/geometry/pose.js";
import { inert } from "../ui/inert.js";

const HEIGHT = 16;
const MARGIN = 3;
/** A longer name is shortened on the map. A tap on its place shows it whole. */
const MOST_CHARACTERS = 24;
const MOST_SPRITES = 2000;

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

const overlap = (a: Box, b: Box) =>
  a.left < b.left + b.width &&
  b.left < a.left + a.width &&
  a.top < b.top + b.height &&
  b.top < a.top + a.height;

/** Writes names on a map so that none covers another. The first to ask gets the room. */
export class Labels {
  /** The boxes that are taken, by the band of HEIGHT that they reach into, so that few are compared. */
  private bands: Box[][] = [];
  private readonly widths = new Map<string, number>();
  /** Outlined text is slow to draw, so each name is drawn once and then copied. */
  private readonly sprites = new Map<string, HTMLCanvasElement>();

  constructor(private readonly pen: CanvasRenderingContext2D) {}

  /** Starts a frame, in which `covered` is hidden behind controls. */
  begin(covered: Box[]): void {
    this.bands = [];
    for (const box of covered) this.take(box);
    if (this.sprites.size > MOST_SPRITES) this.sprites.clear();
  }

  reserve([x, y]: Point, radius: number): void {
    this.take({ left: x - radius, top: y - radius, width: 2 * radius, height: 2 * radius });
  }

  /** At the first of the vertical `offsets` that is free and on the canvas, or not at all. */
  write(name: string, [x, y]: Point, offsets: number[], ink: string, halo: string): void {
    const { pen } = this;
    const text = name.length > MOST_CHARACTERS ? `${name.slice(0, MOST_CHARACTERS - 1)}…` : name;
    const width = this.widths.get(text) ?? Math.ceil(pen.measureText(text).width) + 2 * MARGIN;
    this.widths.set(text, width);
    const right = pen.canvas.width / devicePixelRatio - width;
    const left = Math.round(Math.max(0, Math.min(x - width / 2, right)));
    for (const offset of offsets) {
      const box = { left, top: Math.round(y + offset - HEIGHT / 2), width, height: HEIGHT };
      const isOnCanvas = box.top >= 0 && (box.top + HEIGHT) * devicePixelRatio <= pen.canvas.height;
      if (!isOnCanvas || !this.isFree(box)) continue;
      this.take(box);
      // Copied pixel for pixel, or it would blur on a screen whose ratio is a fraction.
      const [sprite, ratio] = [this.spriteOf(text, width, ink, halo), devicePixelRatio];
      const snapped = (css: number) => Math.round(css * ratio) / ratio;
      pen.drawImage(
        sprite,
        snapped(left),
        snapped(box.top),
        sprite.width / ratio,
        sprite.height / ratio,
      );
      return;
    }
  }

  private bandsOf({ top, height }: Box): Box[][] {
    const [first, bands] = [Math.max(0, Math.floor(top / HEIGHT)), [] as Box[][]];
    const bottom = Math.min(top + height, this.pen.canvas.height / devicePixelRatio);
    for (let band = first; band * HEIGHT < bottom; band++) bands.push((this.bands[band] ??= []));
    return bands;
  }

  private take(box: Box): void {
    for (const band of this.bandsOf(box)) band.push(box);
  }

  private isFree(box: Box): boolean {
    return !this.bandsOf(box).some((band) => band.some((other) => overlap(box, other)));
  }

  private spriteOf(text: string, width: number, ink: string, halo: string): HTMLCanvasElement {
    const key = `${devicePixelRatio}${ink}${halo}${text}`;
    const known = this.sprites.get(key);
    if (known) return known;
    const sprite = document.createElement("canvas");
    [sprite.width, sprite.height] = [width * devicePixelRatio, HEIGHT * devicePixelRatio];
    const pen = sprite.getContext("2d") as CanvasRenderingContext2D;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: this.pen.font, textBaseline: "middle", lineJoin: "round" });
    Object.assign(pen, { strokeStyle: halo, lineWidth: 3, fillStyle: ink });
    pen.strokeText(inert(text), MARGIN, HEIGHT / 2);
    pen.fillText(inert(text), MARGIN, HEIGHT / 2);
    this.sprites.set(key, sprite);
    return sprite;
  }
}
