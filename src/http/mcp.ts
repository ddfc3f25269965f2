import { Router } from "express";
import type { Services } from "../services.js";

export function mcpRoutes(_services: Services): Router {
  return Router();
}
