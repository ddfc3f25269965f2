export const DEMO_MISSION = "inspection";

/** What a new demo folder's config adds to the `sim` profile, as the texts of `--set`. */
export const DEMO_SETTINGS = Object.entries({
  // A newcomer may take a while to find the page.
  "approvals.timeout": 1800,
  // The routes cross the robot's way, and end clear of its places.
  "sim.people": [
    {
      route: [
        [1.2, 1],
        [1.2, -3],
      ],
      speed: 0.6,
    },
    {
      route: [
        [-2, 1.1],
        [7, 1.1],
      ],
      speed: 0.8,
    },
    {
      route: [
        [4.2, -1.7],
        [8, -1.2],
      ],
      speed: 0.5,
    },
  ],
  [`missions.${DEMO_MISSION}`]: {
    description: "Take a picture at the dock, at the shelves and back at home",
    sourceFile: "builtin:firmware-config/missions/inspection.mission.js",
  },
}).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
