// A base with round numbers, so that a unit test can work its expectations out by hand.
import { baseSchema } from "../../src/protocol/profile.js";

export const box = (left, bottom, right, top) => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
];

/** Its corners are 0.25 m from its centre. With fresh sensors it reacts in 0.4 s. */
export const testBase = (changes = {}) =>
  baseSchema.parse({
    footprint: box(-0.2, -0.15, 0.2, 0.15),
    maxSpeed: 0.5,
    maxTurnSpeed: 1,
    acceleration: 1,
    turnAcceleration: 2,
    brakeLatency: 0.1,
    margin: 0.05,
    odometryTimeout: 0.2,
    lidars: { front: { noReturn: "free", timeout: 0.3 } },
    ...changes,
  });

export const velocity = (x, yaw = 0, y = 0) => ({ x, y, yaw });

/** `range` gives each beam's range from its bearing. By default, 360 beams start straight ahead. */
export function testScan(range, { beams = 360, ...changes } = {}) {
  const scan = {
    lidar: "front",
    at: 0,
    mount: { x: 0, y: 0, yaw: 0, upsideDown: false },
    angleMin: 0,
    angleIncrement: Math.PI / 180,
    rangeMin: 0.05,
    rangeMax: 10,
    ...changes,
  };
  const ranges = Float32Array.from({ length: beams }, (_, i) => {
    const angle = scan.angleMin + i * scan.angleIncrement;
    return range(Math.atan2(Math.sin(angle), Math.cos(angle)), i);
  });
  return { ...scan, ranges };
}
