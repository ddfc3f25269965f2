import * as z from "zod";
import { faultOfOutline, nameClashes } from "./site-checks.js";

/** Metres from the origin. A map in UTM coordinates stays within it. */
const FARTHEST = 10_000_000;
const tooFar = `expected metres, within ${FARTHEST / 1000} km of the origin`;
const coordinate = z.number().min(-FARTHEST, tooFar).max(FARTHEST, tooFar);

export const polygonSchema = z
  .array(z.tuple([z.number(), z.number()]))
  .min(3)
  .max(256);

/** People name places in their own language, so any printable text will do. */
export const siteNameSchema = z
  .string()
  .regex(/^[^\p{C}\s]([^\p{C}]{0,62}[^\p{C}\s])?$/u, "expected up to 64 printable characters");

export const placeSchema = z.strictObject({
  x: coordinate,
  y: coordinate,
  yaw: z.number().optional(),
  aliases: z.array(siteNameSchema).max(16).optional().describe("Other names for the planner"),
});
export type Place = z.infer<typeof placeSchema>;

export const zoneSchema = z.strictObject({
  kind: z
    .enum(["keep_in", "keep_out", "area"])
    .describe(
      "Whether the robot stays inside or outside. An `area` restricts only the roles, grants and trips that name it",
    ),
  polygon: polygonSchema
    .superRefine((polygon, context) => {
      const isFar = polygon.flat().some((value) => Math.abs(value) > FARTHEST);
      const message = faultOfOutline(polygon) ?? (isFar ? tooFar : undefined);
      if (message) context.addIssue({ code: "custom", message });
    })
    .describe("Its corners as [x, y], in order around an area of at most 20 km"),
  aliases: z
    .array(siteNameSchema)
    .max(16)
    .optional()
    .describe("Other names that the `avoid` argument accepts"),
});
export type Zone = z.infer<typeof zoneSchema>;

/** Places or zones by name, no two of which can be taken for each other. */
export function byName<Entry extends object>(entry: z.ZodType<Entry>) {
  return z.record(siteNameSchema, entry).superRefine((entries, context) => {
    for (const { name, reason } of nameClashes(entries)) {
      context.addIssue({ code: "custom", path: [name], message: reason });
    }
  });
}
