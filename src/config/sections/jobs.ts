import * as z from "zod";
import { MAX_CALLS } from "../../missions/bounds.js";

const positive = z.number().positive();
const share = z.number().min(0).max(1);

export const jobSections = {
  queue: z
    .strictObject({
      timeout: positive.default(14_400).describe("Seconds after which a queued request expires"),
      aging: positive
        .default(600)
        .describe("Seconds of waiting that count as much as one level of priority"),
    })
    .prefault({}),
  missionLimits: z
    .strictObject({
      calls: z.int().min(1).max(MAX_CALLS).default(100).describe("Calls of one tool"),
      distance: positive.default(200).describe("Metres that the whole mission travels"),
      seconds: positive.default(3600).describe("Seconds that the whole mission takes"),
      trip: positive.default(50).describe("The least metres that are allowed for each `go_to`"),
    })
    .prefault({})
    .describe("The limits of a mission whose source does not determine them"),
  charging: z
    .strictObject({
      place: z.string().describe("The configured place where the robot charges"),
      below: share
        .default(0.25)
        .describe("The charge, from 0 to 1, below which the robot goes to the charger"),
      until: share.default(0.8).describe("The charge at which it goes back to work"),
      timeout: positive.default(600).describe("Seconds that it waits for the charge to rise"),
    })
    .refine(({ below, until }) => below < until, "expected `below` to be less than `until`")
    .optional()
    .describe("The charger. The robot goes there by itself once an operator runs `charging on`"),
};
