// Worlds for the simulator, drawn in metres. The generated ones come from a seed alone.
const RESOLUTION = 0.025;

/** A seeded source of numbers from `least` to `most`. */
export function randomSource(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (least = 0, most = 1) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return least + (((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * (most - least);
  };
}

/** A GridMap with its corner at (left, bottom), and methods that draw on it. */
export class Floor {
  resolution = RESOLUTION;

  constructor(left, bottom, right, top) {
    this.origin = { x: left, y: bottom, yaw: 0 };
    this.width = Math.round((right - left) / RESOLUTION);
    this.height = Math.round((top - bottom) / RESOLUTION);
    this.cells = new Uint8Array(this.width * this.height);
  }

  /** A floor with walls around it. */
  static room(left, bottom, right, top) {
    return new Floor(left - 0.1, bottom - 0.1, right + 0.1, top + 0.1)
      .box(left - 0.1, bottom - 0.1, right + 0.1, top + 0.1)
      .clear(left, bottom, right, top);
  }

  box(left, bottom, right, top) {
    return this.#paint(left, bottom, right, top, () => true, 1);
  }

  clear(left, bottom, right, top) {
    return this.#paint(left, bottom, right, top, () => true, 0);
  }

  disc(x, y, radius) {
    const inside = (px, py) => Math.hypot(px - x, py - y) <= radius;
    return this.#paint(x - radius, y - radius, x + radius, y + radius, inside, 1);
  }

  /** Turns the world about (0, 0). Returns the function that does the same to a pose. */
  rotate(angle) {
    const turned = ({ x, y, yaw }) => ({
      x: x * Math.cos(angle) - y * Math.sin(angle),
      y: x * Math.sin(angle) + y * Math.cos(angle),
      yaw: yaw === undefined ? undefined : yaw + angle,
    });
    this.origin = turned(this.origin);
    return turned;
  }

  #paint(left, bottom, right, top, inside, value) {
    const { origin, width, height, cells } = this;
    const index = (metres, size) => Math.max(0, Math.min(size, Math.round(metres / RESOLUTION)));
    for (let row = index(bottom - origin.y, height); row < index(top - origin.y, height); row++) {
      for (let i = index(left - origin.x, width); i < index(right - origin.x, width); i++) {
        if (inside(origin.x + (i + 0.5) * RESOLUTION, origin.y + (row + 0.5) * RESOLUTION))
          cells[row * width + i] = value;
      }
    }
    return this;
  }
}

/** Each has a way through by construction. `gap` admits the robot; `turn` lets it turn round. */
const KINDS = {
  /** Posts at random, kept off a winding lane. */
  clutter(random, { turn }) {
    const world = Floor.room(-1.5, -3, 9.5, 3);
    const [swing, waves] = [random(0.5, 2), Math.ceil(random(1, 3))];
    const lane = Array.from({ length: 161 }, (_, i) => [
      i / 20,
      swing * Math.sin((i * waves * Math.PI) / 160),
    ]);
    for (let i = 0; i < 130; i++) {
      const [x, y, radius] = [random(0, 8), random(-3, 3), random(0.05, 0.25)];
      if (lane.every(([px, py]) => Math.hypot(px - x, py - y) > radius + turn / 2))
        world.disc(x, y, radius);
    }
    return { world, goal: { x: 8, y: 0 } };
  },

  /** It starts in a pocket that opens away from the goal. */
  pocket(random, { turn }) {
    const [half, depth] = [random(turn / 2, 1.5), random(1, 3)];
    const world = Floor.room(-6, -4, 6, 4)
      .box(-depth, -half - 0.1, half + 0.1, half + 0.1)
      .clear(-depth, -half, half, half);
    return { world, goal: { x: 4, y: random(-2, 2), yaw: random(-3, 3) } };
  },

  /** The straight way is a corridor that turns out to be shut, around a corner. */
  deadEnd(random, { turn }) {
    const width = random(turn, turn + 0.3);
    const world = Floor.room(-2, -3, 8, 4.5)
      .box(1.5, -3, 6, 4.5)
      .clear(1.5, -width / 2, 5, width / 2)
      .clear(5 - width, -2.5, 5, 0)
      .clear(1.5, 4.2 - turn - 0.2, 6, 4.2);
    return { world, goal: { x: 7, y: -1 } };
  },

  /** Walls whose doors are too narrow to turn in, beside slits that are too narrow to pass. */
  doors(random, { gap, slit }) {
    const world = Floor.room(-1.5, -3, 7.5, 3);
    for (const x of [2, 4.5]) {
      const [y, thickness] = [(random() < 0.5 ? -1 : 1) * random(1.2, 2), random(0.05, 0.6)];
      world.box(x, -3, x + thickness, 3).clear(x, y - gap / 2, x + thickness, y + gap / 2);
      world.clear(x, -slit / 2, x + thickness, slit / 2);
    }
    return { world, goal: { x: 6.5, y: 0 } };
  },

  maze(random, { turn }) {
    const [size, pitch] = [4, turn + 0.35];
    const half = (pitch - 0.1) / 2;
    const edge = (size - 0.5) * pitch + 0.1;
    const world = new Floor(-pitch, -pitch, edge, edge).box(-pitch, -pitch, edge, edge);
    const visited = new Set(["0,0"]);
    const dig = (i, j) => {
      const ways = [
        [1, 0],
        [0, 1],
        [-1, 0],
        [0, -1],
      ].map(([di, dj]) => [i + di, j + dj, random()]);
      for (const [k, l] of ways.sort((a, b) => a[2] - b[2])) {
        if (Math.min(k, l) < 0 || Math.max(k, l) >= size || visited.has(`${k},${l}`)) continue;
        visited.add(`${k},${l}`);
        const [left, right] = [Math.min(i, k) * pitch, Math.max(i, k) * pitch];
        world.clear(
          left - half,
          Math.min(j, l) * pitch - half,
          right + half,
          Math.max(j, l) * pitch + half,
        );
        dig(k, l);
      }
    };
    dig(0, 0);
    return { world, goal: { x: (size - 1) * pitch, y: (size - 1) * pitch } };
  },
};

export const worldKinds = Object.keys(KINDS);

/** A trip that `base` can make: { world, start, goal }, turned to any angle, facing any way. */
export function generateTrip(kind, seed, { footprint, margin }) {
  const random = randomSource(seed);
  const width = 2 * Math.max(...footprint.map(([, y]) => Math.abs(y)));
  const reach = Math.max(...footprint.map(([x, y]) => Math.hypot(x, y)));
  const sizes = {
    slit: width + margin,
    gap: width + 2 * margin + 0.12,
    turn: 2 * (reach + margin) + 0.1,
  };
  const { world, goal } = KINDS[kind](random, sizes);
  const turned = world.rotate(random(-Math.PI, Math.PI));
  return {
    world,
    start: turned({ x: 0, y: 0, yaw: random(-Math.PI, Math.PI) }),
    goal: turned(goal),
  };
}

const rectangle = (front, back, side) => [
  [front, side],
  [-back, side],
  [-back, -side],
  [front, -side],
];
const circle = (radius) =>
  Array.from({ length: 16 }, (_, i) => [
    radius * Math.cos((i * Math.PI) / 8),
    radius * Math.sin((i * Math.PI) / 8),
  ]);

/** Robots of other shapes and speeds, as `--set` texts for bench/barn.yaml. */
export const ROBOTS = asSetTexts({
  barn: {},
  round: {
    "base.footprint": circle(0.17),
    "base.maxSpeed": 0.3,
    "base.margin": 0.05,
    "sim.lidar": { beams: 360, range: 3.5, rangeMin: 0.12, rate: 8, noise: 0.01 },
  },
  long: {
    "base.footprint": rectangle(0.6, 0.25, 0.25),
    "base.maxTurnSpeed": 0.8,
    "base.acceleration": 0.7,
    "base.turnAcceleration": 1.5,
    "sim.lidar": { beams: 540, rate: 10 },
  },
  // It stops turning long before it stops rolling.
  heavy: {
    "base.maxSpeed": 1,
    "base.acceleration": 0.4,
    "base.turnAcceleration": 6,
    "base.brakeLatency": 0.2,
    "sim.latency": 0.2,
    "sim.lidar": { beams: 360, rate: 10 },
  },
  fast: {
    "base.maxSpeed": 1.5,
    "base.maxTurnSpeed": 2.5,
    "sim.latency": 0.1,
    "sim.lidar.mount": { x: 0.12, y: 0, yaw: 0 },
  },
});

const CAR = {
  "base.kind": "ackermann",
  "base.turningRadius": 0.5,
  "base.footprint": rectangle(0.37, 0.07, 0.18),
  "sim.lidar": { beams: 360, rate: 10, mount: { x: 0.15, y: 0, yaw: 0 } },
};

/** Likewise, robots that are not differential. */
export const OTHER_BASES = asSetTexts({
  omni: { "base.kind": "omni", "sim.lidar": { beams: 360, rate: 10 } },
  // It slides a long way as it brakes, and has never seen what is behind it.
  "heavy omni": {
    "base.kind": "omni",
    "base.maxSpeed": 1,
    "base.maxSidewaysSpeed": 0.8,
    "base.acceleration": 0.4,
    "base.brakeLatency": 0.2,
    "sim.latency": 0.2,
    "sim.lidar": { fieldOfView: 270, beams: 360, rate: 10 },
  },
  car: CAR,
  // It gathers speed much sooner than it steers.
  "fast car": { ...CAR, "base.maxSpeed": 1.5, "sim.latency": 0.1, "sim.steeringTime": 1 },
});

function asSetTexts(robots) {
  return Object.fromEntries(
    Object.entries(robots).map(([name, settings]) => [
      name,
      Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`),
    ]),
  );
}

/** The faults of a cheap robot, and the profile that suits them, as `--set` texts for bench/barn.yaml. */
export const IMPERFECT = [
  "sim.latency=0.1",
  "sim.deadBand={speed: 0.03, turnSpeed: 0.1}",
  "sim.drift=0.01",
  "sim.localizationNoise=0.045",
  "sim.lidar.rate=7",
  "sim.lidar.delay=0.045",
  "sim.lidar.noise=0.045",
  "sim.lidar.lostBeams=0.02",
  "sim.lidar.rangeMin=0",
  "sim.lidar.blindZone=0.16",
  "base.frame=map",
  "base.lidars.front.timeout=0.4",
];
