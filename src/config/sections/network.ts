import { z } from "zod";

const listener = (port: number) =>
  z
    .strictObject({
      host: z.literal("127.0.0.1").default("127.0.0.1"),
      port: z.int().min(0).max(65_535).default(port).describe("0 picks a free one"),
    })
    .prefault({});

export const networkSections = { mqtt: listener(1883), web: listener(8080) };
