// Scans as the guard holds them once a driver's habits are resolved, for its unit tests.
export const DEGREE = Math.PI / 180;

/** Whether a bearing lies in the sector that runs anticlockwise from `from` to `to`, in degrees. */
export const within = (degrees, from, to) =>
  (degrees - from + 720) % 360 <= (to - from + 720) % 360;

export const polar = (range, degrees) => [
  range * Math.cos(degrees * DEGREE),
  range * Math.sin(degrees * DEGREE),
];

/** `range` gives each beam from its bearing in the world, in degrees from -180 up to 180. */
export function seenScan(range, { count, ...changes } = {}) {
  const scan = {
    origin: { x: 0, y: 0, yaw: 0 },
    increment: DEGREE,
    rangeMin: 0.05,
    rangeMax: 8,
    ...changes,
  };
  const beams = new Float32Array(count ?? Math.round((360 * DEGREE) / Math.abs(scan.increment)));
  for (let i = 0; i < beams.length; i++) {
    const hundredths = Math.round((100 * (scan.origin.yaw + i * scan.increment)) / DEGREE);
    beams[i] = range(((hundredths / 100 + 900) % 360) - 180);
  }
  return { ...scan, beams };
}

/** One scan from a lidar at the centre of a base that stands at `x`, `y` and `yaw`. */
export function testView(range, { at = 0, travelled = 0, x = 0, y = 0, yaw = 0, ...changes } = {}) {
  const pose = { x, y, yaw };
  return { at, travelled, pose, scan: seenScan(range, { origin: pose, ...changes }) };
}

/** As much of a base's profile as its lidars read. Its corners are 0.25 m from its centre. */
export const lidarBase = (changes = {}) => ({
  footprint: [
    [-0.2, -0.15],
    [0.2, -0.15],
    [0.2, 0.15],
    [-0.2, 0.15],
  ],
  masks: [],
  memory: { seconds: 30, distance: 3 },
  ...changes,
});

/** A driver's message. `range` gives each beam from its angle in the lidar's frame, as above. */
export function testReading(range, { count = 360, mount, ...changes } = {}) {
  const reading = {
    lidar: "front",
    at: 0,
    angleMin: 0,
    angleIncrement: DEGREE,
    rangeMin: 0.05,
    rangeMax: 8,
    ...changes,
  };
  const layout = { count, origin: { yaw: reading.angleMin }, increment: reading.angleIncrement };
  const ranges = seenScan(range, layout).beams;
  return { ranges, ...reading, mount: { x: 0, y: 0, yaw: 0, upsideDown: false, ...mount } };
}
