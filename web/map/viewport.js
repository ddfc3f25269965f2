const PADDING = 20;
/** Metres. A map that is larger is not shown whole, but around the robot. */
const LARGEST_WHOLE = 30;
const AROUND_ROBOT = 5;
/** The automatic view moves in steps of this many metres, so that it holds still for a tap. */
const STEP = 2;

export function toWorld({ x, y, yaw }, [ahead, left]) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [x + cos * ahead - sin * left, y + sin * ahead + cos * left];
}

function boundsOf(points) {
  return [0, 1].map((axis) =>
    points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY],
    ),
  );
}

function worthSeeing({ map, robot, routes }) {
  const { x, y } = robot?.pose ?? { x: 0, y: 0 };
  const paths = [...routes.flatMap(({ path }) => path), ...(robot?.path ?? [])];
  const [width, height] = map ? [map.width * map.resolution, map.height * map.resolution] : [];
  if (Math.max(width, height) <= LARGEST_WHOLE) {
    const corners = [0, width].flatMap((a) => [0, height].map((b) => toWorld(map.origin, [a, b])));
    return boundsOf([...corners, ...paths, [x, y]]);
  }
  const around = [-AROUND_ROBOT, AROUND_ROBOT].map((reach) => [x + reach, y + reach]);
  return boundsOf([...around, ...paths]).map(([low, high]) => [
    Math.floor(low / STEP) * STEP,
    Math.ceil(high / STEP) * STEP,
  ]);
}

/** Which part of the world the canvas shows. `scale` is in CSS pixels a metre. */
export class Viewport {
  /** It fits itself to what matters, until a person pans or zooms. */
  automatic = true;
  centre = [0, 0];
  scale = 50;

  fit(width, height, state) {
    Object.assign(this, { width, height });
    if (!this.automatic) return;
    const [[left, right], [bottom, top]] = worthSeeing(state);
    this.centre = [(left + right) / 2, (bottom + top) / 2];
    this.scale = Math.min(
      (width - 2 * PADDING) / (right - left),
      (height - 2 * PADDING) / (top - bottom),
    );
  }

  toScreen([x, y]) {
    const { width, height, scale, centre } = this;
    return [width / 2 + (x - centre[0]) * scale, height / 2 - (y - centre[1]) * scale];
  }

  fromScreen([x, y]) {
    const { width, height, scale, centre } = this;
    return [centre[0] + (x - width / 2) / scale, centre[1] - (y - height / 2) / scale];
  }

  pan(right, down) {
    this.automatic = false;
    this.centre = this.fromScreen([this.width / 2 - right, this.height / 2 - down]);
  }

  /** What is at `anchor` on the screen stays there. */
  zoom(factor, anchor = [this.width / 2, this.height / 2]) {
    const held = this.fromScreen(anchor);
    this.scale = Math.min(600, Math.max(1, this.scale * factor));
    const [x, y] = this.toScreen(held);
    this.pan(anchor[0] - x, anchor[1] - y);
  }
}
