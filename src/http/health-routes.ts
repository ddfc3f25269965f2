import { Router } from "express";
import type { Services } from "../services.js";

export function healthRoutes(_services: Services): Router {
  return Router();
}
