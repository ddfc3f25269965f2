import { Router } from "express";
import type { Services } from "../services.js";

export function modelApi(_services: Services): Router {
  return Router();
}
