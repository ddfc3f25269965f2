import type { ModelSettings } from "../../config/sections/model.js";
import type { Problem } from "../../protocol/problem.js";
import type { Completion, CompletionRequest } from "../inference.js";

/** The model process's argument, as JSON. */
export type EngineOptions = Pick<
  ModelSettings,
  "device" | "threads" | "parallel" | "contextTokens"
> & { file: string; cacheFolder: string };

export type Job = Omit<CompletionRequest, "signal">;

export type ToModel = { type: "complete"; id: number; job: Job } | { type: "cancel"; id: number };

export interface Loaded {
  name: string;
  device: "cuda" | "vulkan" | "metal" | "cpu";
  gpuLayers: number;
  layers: number;
}

export type FromModel =
  | { type: "loaded"; loaded: Loaded }
  | { type: "unloadable"; reason: string }
  /** It is not hung. */
  | { type: "progress" }
  | { type: "completed"; id: number; completion: Completion }
  | { type: "failed"; id: number; problem: Problem };
