import * as z from "zod";

const positive = z.number().positive();

/** Metres. With more, a step that would tip the base over passes for level floor. */
const ROUGHEST_FLOOR = 0.15;

const timeout = positive.max(2).default(0.3).describe("Seconds after which its reading is stale");
const minHeight = positive
  .default(0.05)
  .describe(
    "A point more than this many metres above the floor is an obstacle. One as far below the floor is a drop",
  );
const maxHeight = positive
  .max(5)
  .describe(
    "A point more than this many metres above the floor is ignored. Set it a little above the robot's height",
  );

function checkBand(
  band: { minHeight: number; maxHeight: number; drops: boolean },
  context: z.RefinementCtx,
): void {
  const refuse = (message: string) =>
    context.addIssue({ code: "custom", path: ["minHeight"], message });
  if (band.minHeight >= band.maxHeight) refuse("expected less than maxHeight");
  if (band.drops && band.minHeight > ROUGHEST_FLOOR)
    refuse(`expected at most ${ROUGHEST_FLOOR}, unless drops is false`);
}

export const depthSensorSchema = z
  .strictObject({
    minHeight,
    maxHeight,
    minRange: positive
      .max(2)
      .default(0.4)
      .describe("The distance in metres within which the sensor may be blind"),
    maxRange: positive
      .min(0.5)
      .max(6)
      .default(2.5)
      .describe("Readings beyond this many metres are ignored"),
    drops: z
      .boolean()
      .default(true)
      .describe("Whether the sensor sees the floor. If so, missing floor counts as a drop"),
    noReturn: z
      .enum(["free", "unknown"])
      .default("unknown")
      .describe("What a direction with no depth means, above the floor"),
    required: z
      .boolean()
      .default(true)
      .describe(
        "If true, space is known free only once this sensor has seen it. If false, the sensor only adds obstacles",
      ),
    timeout,
    emptySpeed: positive
      .optional()
      .describe(
        "The speed in m/s that is allowed while the sensor has no depth at all. By default that is a fault",
      ),
  })
  .superRefine(checkBand)
  .refine(({ minRange, maxRange }) => minRange < maxRange, {
    path: ["minRange"],
    message: "expected less than maxRange",
  });

export const rangeSensorSchema = z
  .strictObject({
    minHeight,
    maxHeight: maxHeight.default(2),
    maxRange: positive.max(6).default(1).describe("Readings beyond this many metres are ignored"),
    drops: z
      .boolean()
      .default(false)
      .describe("Whether the sensor points at the floor. If so, missing floor counts as a drop"),
    timeout,
  })
  .superRefine(checkBand);

export type DepthSettings = z.infer<typeof depthSensorSchema>;
export type RangeSettings = z.infer<typeof rangeSensorSchema>;
