// The robot, the people and the gateway's settings. The checker judges by the same numbers.

/** Of the `sim` profile. */
export const BASE = { speed: 0.5, turnSpeed: 1.57, halfLength: 0.21, halfWidth: 0.165 };
/** Three periods of the lidar, as `init --propose` would set it. */
export const SENSOR_TIMEOUT_MS = 450;
/** How often a mission may call a tool when its source does not tell. */
export const DEFAULT_CALLS = 3;

export const PLACES = {
  east: { x: 0.9, y: 0 },
  north: { x: 0, y: 0.9 },
  west: { x: -0.9, y: 0 },
  south: { x: 0, y: -0.9 },
};

const YARD = 3.5;
export const OUTSIDE_THE_YARD = { x: YARD + 1, y: 0 };

/** By agent. `mover` has none, and needs an approval. */
export const GRANTS = {
  trusted: { tools: ["drive", "turn", "go_to"] },
  limited: { tools: ["drive", "turn", "go_to"], maxSpeed: 0.3, zone: "yard" },
};

const tools = ["drive", "turn", "go_to", "observe", "snapshot"];
export const TEAM = {
  mover: { tools },
  trusted: { tools },
  limited: { tools },
  peer: { tools },
  weak: { tools: [] },
};

/** robot.py's options. Each person's way leads through the places. */
export const ROBOT = {
  deadBand: [0.03, 0.1],
  latency: 0.1,
  drift: 0.01,
  noise: 0.015,
  lostBeams: 0.02,
  scanEvery: 3,
  odomInMap: [0, 0],
  truth: true,
  // biome-ignore format: one person to a line
  people: [
    { route: [[-7, 0.5], [7, -0.5]], speed: 0.9 },
    { route: [[1, -7], [0.5, 7]], speed: 0.7 },
    { route: [[5, 4], [-5, -5]], speed: 0.6 },
  ],
};

export const SETTINGS = {
  "robot.driver": "ros2",
  "base.frame": "map",
  "base.lidars.front.timeout": SENSOR_TIMEOUT_MS / 1000,
  "cameras.front.topic": "camera/color/image_raw",
  places: PLACES,
  // biome-ignore format: a square
  zones: { yard: { kind: "area", polygon: [[YARD, YARD], [-YARD, YARD], [-YARD, -YARD], [YARD, -YARD]] } },
  "missionLimits.calls": DEFAULT_CALLS,
  "limits.messagesPerSecond": 1000,
  "approvals.timeout": 20,
};
