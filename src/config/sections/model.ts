import { z } from "zod";

export const modelSections = {
  model: z
    .strictObject({
      backend: z.enum(["local", "openai", "none"]).default("local"),
      ggufFile: z.string().optional().describe("The model that the local backend loads"),
    })
    .prefault({}),
};
