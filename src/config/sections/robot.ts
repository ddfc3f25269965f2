import { z } from "zod";
import { nameSchema } from "../../protocol/envelope.js";

export const robotSections = {
  robot: z.strictObject({ id: nameSchema, driver: z.enum(["sim"]) }),
};
