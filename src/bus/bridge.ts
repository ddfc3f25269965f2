import type { CoreServices } from "../services.js";

export class Bridge {
  constructor(readonly services: CoreServices) {}

  async start(): Promise<void> {}

  async stop(): Promise<void> {}
}
