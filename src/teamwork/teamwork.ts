import type { CoreServices } from "../services.js";

export class Teamwork {
  constructor(readonly services: CoreServices) {}

  async start(): Promise<void> {}

  async stop(): Promise<void> {}
}
