import { createRequire } from "node:module";

/** 6,000 by 6,000 cells is 300 m square at 5 cm. */
export const MOST_PIXELS = 36_000_000;
const PNG_SIGNATURE = "\x89PNG\r\n\x1a\n";
const GAP = String.raw`(?:\s|#[^\r\n]*[\r\n])+`;
const PGM_HEADER = new RegExp(String.raw`^P([25])${GAP}(\d+)${GAP}(\d+)${GAP}(\d+)\s`);

/** Pixels count from the top left. */
export interface MapImage {
  width: number;
  height: number;
  /** From 0 for black to 1 for white. */
  shade(pixel: number): number;
  /** From 0 for clear to 1 for opaque; undefined if the image has no alpha. */
  opacity?(pixel: number): number;
}

/** Throws an Error that says what is wrong with the image. */
export function decodeImage(bytes: Buffer): MapImage {
  if (bytes.toString("latin1", 0, 8) === PNG_SIGNATURE) return decodePng(bytes);
  const header = PGM_HEADER.exec(bytes.toString("latin1", 0, 4096));
  if (!header) throw new Error("expected a PGM (P2 or P5) or a PNG image");
  const [kind, width, height, white] = header.slice(1).map(Number) as [
    number,
    number,
    number,
    number,
  ];
  checkSize(width, height);
  if (white < 1 || white > 65_535) throw new Error(`its white is ${white}; expected 1 to 65535`);
  // The header ends in one byte, but a program that writes CRLF leaves a second.
  const endsInCrLf = header[0].endsWith("\r") && bytes[header[0].length] === 0x0a;
  const body = bytes.subarray(header[0].length + (endsInCrLf ? 1 : 0));
  const greys = (kind === 2 ? plainGreys : binaryGreys)(body, width * height, white);
  if (greys.some((grey) => grey > white)) throw new Error(`a pixel is above its white of ${white}`);
  return { width, height, shade: (pixel) => (greys[pixel] as number) / white };
}

function checkSize(width: number, height: number): void {
  if (width * height >= 1 && width * height <= MOST_PIXELS) return;
  throw new Error(`it is ${width} by ${height}; expected 1 to ${MOST_PIXELS} pixels`);
}

function binaryGreys(pixels: Buffer, count: number, white: number): Uint8Array | Uint16Array {
  const size = white > 255 ? 2 * count : count;
  if (pixels.length < size) throw new Error(`it ends after ${pixels.length} of ${size} bytes`);
  if (white <= 255) return pixels.subarray(0, count);
  return new Uint16Array(count).map((_, i) => pixels.readUInt16BE(2 * i));
}

function plainGreys(body: Buffer, count: number): Uint32Array {
  const greys = new Uint32Array(Math.min(count, body.length));
  let found = 0;
  for (const [word] of body.toString("latin1").matchAll(/#[^\r\n]*|[^\s#]+/g)) {
    if (word.startsWith("#")) continue;
    if (!/^\d{1,5}$/.test(word)) throw new Error(`pixel ${found + 1} is not a whole number`);
    greys[found++] = Number(word);
  }
  if (found !== count) throw new Error(`it has ${found} pixels; its header says ${count}`);
  return greys;
}

function decodePng(bytes: Buffer): MapImage {
  // The size is checked first, since a small file can unpack to gigabytes.
  if (bytes.length < 24) throw new Error("it ends within its header");
  checkSize(bytes.readUInt32BE(16), bytes.readUInt32BE(20));
  // Loaded here, so that a robot with no PNG map does not pay for it.
  const { PNG }: typeof import("pngjs") = createRequire(import.meta.url)("pngjs");
  const { width, height, data, alpha } = PNG.sync.read(bytes);
  const channel = (pixel: number, index: number) => (data[4 * pixel + index] as number) / 255;
  return {
    width,
    height,
    shade: (pixel) => (channel(pixel, 0) + channel(pixel, 1) + channel(pixel, 2)) / 3,
    opacity: alpha ? (pixel) => channel(pixel, 3) : undefined,
  };
}
