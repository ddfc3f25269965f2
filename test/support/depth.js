// A depth camera in a world of boxes. It imports nothing, so unit tests and whole trips can share it.

const DEGREE = Math.PI / 180;

/** A solid, from one corner to the other. */
export const solid = (left, bottom, right, top, low, high) => ({
  from: [left, bottom, low],
  to: [right, top, high],
});

const WIDE = 6;
export const FLAT_FLOOR = [solid(-WIDE, -WIDE, WIDE, WIDE, -1, 0)];
export const WALLS = [
  solid(WIDE, -WIDE, WIDE + 1, WIDE, 0, 3),
  solid(-WIDE - 1, -WIDE, -WIDE, WIDE, 0, 3),
  solid(-WIDE, WIDE, WIDE, WIDE + 1, 0, 3),
  solid(-WIDE, -WIDE - 1, WIDE, -WIDE, 0, 3),
];

/** A floor with a pit in it. With no `depth`, nothing comes back from the pit at all. */
export const floorWithPit = (left, bottom, right, top, depth) => {
  const low = -(depth ?? 0.001);
  return [
    solid(-WIDE, -WIDE, left, WIDE, low, 0),
    solid(right, -WIDE, WIDE, WIDE, low, 0),
    solid(left, -WIDE, right, bottom, low, 0),
    solid(left, top, right, WIDE, low, 0),
    ...(depth ? [solid(left, bottom, right, top, -depth - 1, -depth)] : []),
  ];
};

/** An optical frame, whose z looks ahead and `tilt` degrees down. */
export function opticalMount({ x = 0.1, height = 0.45, tilt = 20 } = {}) {
  const [sin, cos] = [Math.sin(tilt * DEGREE), Math.cos(tilt * DEGREE)];
  return {
    position: [x, 0, height],
    axes: [
      [0, -1, 0],
      [-sin, 0, -cos],
      [cos, 0, -sin],
    ],
  };
}

function distanceTo({ from, to }, origin, direction) {
  let [enter, leave] = [0, Infinity];
  for (let axis = 0; axis < 3; axis++) {
    const one = (from[axis] - origin[axis]) / direction[axis];
    const other = (to[axis] - origin[axis]) / direction[axis];
    enter = Math.max(enter, Math.min(one, other));
    leave = Math.min(leave, Math.max(one, other));
  }
  return enter <= leave ? enter : Infinity;
}

/** A camera that sees 87° by 58°. */
export const LENS = { width: 96, height: 56, fx: 50.5, fy: 50.5, cx: 47.5, cy: 27.5 };

/** Each pixel's depth in metres, for a base at `pose`. It is 0 for nothing, or nearer than `blind`. */
export function depthsOf(solids, { pose, mount = opticalMount(), lens = LENS, blind = 0.28 } = {}) {
  const { x, y, yaw } = { x: 0, y: 0, yaw: 0, ...pose };
  const [sin, cos] = [Math.sin(yaw), Math.cos(yaw)];
  const turned = ([a, b, c]) => [a * cos - b * sin, a * sin + b * cos, c];
  const [right, down, ahead] = mount.axes.map(turned);
  const origin = turned(mount.position).map((value, axis) => value + [x, y, 0][axis]);
  const direction = [0, 0, 0];
  return new Float32Array(lens.width * lens.height).map((_, pixel) => {
    const u = ((pixel % lens.width) - lens.cx) / lens.fx;
    const v = (Math.floor(pixel / lens.width) - lens.cy) / lens.fy;
    for (let axis = 0; axis < 3; axis++) {
      direction[axis] = u * right[axis] + v * down[axis] + ahead[axis];
    }
    let depth = Infinity;
    for (const one of solids) depth = Math.min(depth, distanceTo(one, origin, direction));
    return depth >= blind && depth < Infinity ? depth : 0;
  });
}

/** Those depths as rays. A depth of 0 is a miss, and -Infinity is too close. */
export function raysOf(depths, lens = LENS) {
  const ends = new Float32Array(3 * depths.length);
  const kinds = Uint8Array.from(depths, (depth, pixel) => {
    const z = depth > 0 ? depth : 1;
    ends[3 * pixel] = (((pixel % lens.width) - lens.cx) / lens.fx) * z;
    ends[3 * pixel + 1] = ((Math.floor(pixel / lens.width) - lens.cy) / lens.fy) * z;
    ends[3 * pixel + 2] = z;
    return depth > 0 ? 0 : depth === 0 ? 1 : 2;
  });
  return { ends, kinds };
}
