import { Refusal } from "../protocol/problem.js";
import { Client, type ClientOptions } from "./client.js";
import { type ConnectionFile, readConnectionFile } from "./connection-file.js";

export type { Attachment } from "../protocol/attachment.js";
export type { Detection, Picture } from "../protocol/camera.js";
export type { DeliveredEnvelope, Envelope } from "../protocol/envelope.js";
export type { Invitation } from "../protocol/invitation.js";
export type { CallRecord, MissionReport, MissionSummary } from "../protocol/mission.js";
export type { Description, Progress, Result, Step } from "../protocol/plan.js";
export { type Code, Refusal } from "../protocol/problem.js";
export type { PublicState } from "../protocol/status.js";
export type {
  Client,
  ClientOptions,
  Mission,
  MissionOptions,
  Outgoing,
  RequestOptions,
} from "./client.js";
export { connectFleet, type FleetOptions } from "./fleet/connect-fleet.js";
export type { FleetProgress, FleetResult } from "./fleet/dispatch.js";
export type { Fleet, FleetMissionOptions, StopOptions, StopReport } from "./fleet/fleet.js";
export type { RobotStatus } from "./fleet/member.js";
export type { FleetRobot } from "./transport.js";

export interface ConnectOptions extends ClientOptions {
  /** How long to try for the first connection, in seconds. 10 by default. */
  timeout?: number;
}

/** Takes a connection file's path or content, and resolves once the robot has answered. */
export async function connect(
  file: ConnectionFile,
  { timeout = 10, ...options }: ConnectOptions = {},
): Promise<Client> {
  const invitation = await readConnectionFile(file);
  return new Promise((resolve, reject) => {
    let cause = "it does not answer";
    let waiting = true;
    const settle = (error?: unknown) => {
      waiting = false;
      clearTimeout(timer);
      if (error) void client.close().then(() => reject(error));
      else resolve(client);
    };
    const client: Client = new Client(invitation, {
      ...options,
      onConnection(status) {
        cause = status.reason ?? cause;
        options.onConnection?.(status);
      },
      onState(state) {
        if (waiting) settle();
        options.onState?.(state);
      },
      onError(error) {
        if (waiting && client.isClosed) settle(error);
        else (options.onError ?? console.error)(error);
      },
    });
    const giveUp = () =>
      settle(new Refusal("unavailable", `cannot reach ${invitation.robot}: ${cause}`));
    const timer = setTimeout(giveUp, Math.min(timeout * 1000, 2 ** 31 - 1));
  });
}
