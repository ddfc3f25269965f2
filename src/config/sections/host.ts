import * as z from "zod";

const positive = z.number().positive();

export const hostSections = {
  health: z
    .strictObject({
      maxTemperature: positive
        .max(125)
        .default(95)
        .describe("°C of the CPU or GPU at which new motion is refused"),
      minFreeMegabytes: positive
        .default(100)
        .describe("With less free disk than this, new motion is refused"),
      interval: z.number().min(0.1).max(60).default(5).describe("Seconds between health checks"),
    })
    .prefault({}),
};
