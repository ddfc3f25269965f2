import { z } from "zod";

export const polygonSchema = z
  .array(z.tuple([z.number(), z.number()]))
  .min(3)
  .max(256);

/** People name places in their own language, so any printable text will do. */
export const siteNameSchema = z
  .string()
  .regex(/^[^\p{C}\s]([^\p{C}]{0,62}[^\p{C}\s])?$/u, "expected up to 64 printable characters");

export const placeSchema = z.strictObject({
  x: z.number(),
  y: z.number(),
  yaw: z.number().optional(),
  aliases: z.array(siteNameSchema).max(16).optional().describe("Other names for the planner"),
});
export type Place = z.infer<typeof placeSchema>;

export const zoneSchema = z.strictObject({
  kind: z
    .enum(["keep_in", "keep_out", "area"])
    .describe("An area binds only the roles and grants that name it"),
  polygon: polygonSchema,
});
export type Zone = z.infer<typeof zoneSchema>;
