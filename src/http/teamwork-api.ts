import { Router } from "express";
import type { Services } from "../services.js";

export function teamworkApi(_services: Services): Router {
  return Router();
}
