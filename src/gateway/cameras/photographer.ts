import type { Config } from "../../config/schema.js";
import type { Records } from "../../identity/records.js";
import { type Cameras, PICTURE_TYPE, type Picture } from "../../protocol/camera.js";
import type { Message } from "../../router/message.js";
import type { Attachments } from "../../store/attachments.js";
import { requestersOf, rolesOf } from "../rights.js";
import { type JsonSchema, objectSchema, type Tool } from "../tool.js";
import type { PoseHistory } from "./pose-history.js";

export interface PhotographerParts {
  config: Pick<Config, "cameras">;
  records: Records;
  attachments: Pick<Attachments, "add">;
  poses: Pick<PoseHistory, "before">;
}

export type Taken = Omit<Picture, "attachment" | "type" | "bytes"> & { jpeg: Buffer };

/** Takes pictures, with their time and pose, and keeps them as attachments. */
export class Photographer {
  readonly names: string[];
  /** The schema of a tool's `camera` argument. */
  readonly cameraSchema: JsonSchema;

  constructor(
    private readonly parts: PhotographerParts,
    private readonly cameras: Cameras,
  ) {
    this.names = Object.keys(parts.config.cameras);
    this.cameraSchema = { type: "string", enum: this.names, default: this.names[0] };
  }

  async take(name: string | undefined, signal: AbortSignal): Promise<Taken> {
    const camera = name ?? (this.names[0] as string);
    const { age, ...picture } = await unlessAborted(this.cameras.capture(camera), signal);
    const at = new Date(this.parts.records.clock.wall() - age).toISOString();
    const { pose = null, localized = false } = this.parts.poses.before(age) ?? {};
    return { camera, ...picture, at, pose, localized };
  }

  /**
   * Stores a picture in the request's session. It counts against the last requester's storage
   * share.
   */
  async keep({ jpeg, ...facts }: Taken, request: Message): Promise<Picture> {
    const { records, attachments } = this.parts;
    const agent = requestersOf(rolesOf(request, records)).at(-1)?.id ?? request.from;
    const file = { session: request.session, type: PICTURE_TYPE, data: jpeg };
    const attachment = records.store.write((tx) => attachments.add(tx, agent, file));
    await records.store.committed();
    return { ...attachment, ...facts };
  }
}

export function snapshotTool(photographer: Photographer): Tool<{ camera?: string }> {
  return {
    name: "snapshot",
    description: "Take a picture. It is kept as an attachment, with its time and the robot's pose.",
    risk: "none",
    repeatable: true,
    waits: "briefly",
    schema: () => objectSchema({ camera: photographer.cameraSchema }),
    prepare: ({ camera }, { request }) => ({
      summary: `Take a picture${camera ? ` with the camera ${camera}` : ""}`,
      run: async (signal) => photographer.keep(await photographer.take(camera, signal), request),
    }),
  };
}

/** The capture itself goes on, because other requests may be waiting for the same picture. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
