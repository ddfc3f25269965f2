import { z } from "zod";

const positive = z.number().positive();

/** Metres. With more, a step that would tip the base over passes for level floor. */
const ROUGHEST_FLOOR = 0.15;

const timeout = positive.max(2).default(0.3).describe("Seconds after which its reading is stale");
const minHeight = positive
  .default(0.05)
  .describe("Metres above the floor from which a point is an obstacle; as far below, it is a drop");
const maxHeight = positive
  .max(5)
  .describe("Metres above the floor up to which it is: the robot's height, and some to spare");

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
    minRange: positive.max(2).default(0.4).describe("Metres within which it may be blind"),
    maxRange: positive.min(0.5).max(6).default(2.5).describe("Metres up to which it is used"),
    drops: z.boolean().default(true).describe("It sees the floor, so a missing floor is a drop"),
    noReturn: z
      .enum(["free", "unknown"])
      .default("unknown")
      .describe("What a direction with no depth means, above the floor"),
    required: z
      .boolean()
      .default(true)
      .describe("Space is known free only once this has seen it; if false, it only adds obstacles"),
    timeout,
    emptySpeed: positive
      .optional()
      .describe("m/s allowed while it has no depth at all; without it, that is a fault"),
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
    maxRange: positive.max(6).default(1).describe("Metres up to which it is used"),
    drops: z
      .boolean()
      .default(false)
      .describe("It points at the floor, and a missing one is a drop"),
    timeout,
  })
  .superRefine(checkBand);

export type DepthSettings = z.infer<typeof depthSensorSchema>;
export type RangeSettings = z.infer<typeof rangeSensorSchema>;
