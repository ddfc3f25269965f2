import { EventEmitter } from "node:events";
import type { Logger } from "pino";
import { Child } from "../motion/child.js";
import type { Cameras, DetectorReport, EncodedPicture, SimScene } from "../protocol/camera.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Capture, Configure, FromCameras } from "./messages.js";

/** With no picture wanted for this long, the process gives its memory back. */
const IDLE_MS = 10 * 60_000;

export interface CameraLinkOptions extends Configure {
  log: Logger;
  robot: { scene(): Promise<SimScene> };
}

interface Waiting {
  resolve(picture: EncodedPicture): void;
  reject(why: Refusal): void;
}

/**
 * The hub's handle on the camera process, which keeps images away from the guard and from the
 * leases. It runs while pictures are wanted, and all the time if there is a detector to listen to.
 */
export class CameraLink extends EventEmitter<{ detected: [DetectorReport] }> implements Cameras {
  private child: Child<FromCameras, Capture | Configure> | undefined;
  private readonly waiting = new Map<string, Waiting>();
  /** For each camera, the last capture that was begun, and the one that is to follow it. */
  private readonly current = new Map<string, Promise<unknown>>();
  private readonly next = new Map<string, Promise<EncodedPicture>>();
  private readonly hasDetector: boolean;
  private idle: NodeJS.Timeout | undefined;
  private isUp = false;
  private isStopped = false;

  constructor(private readonly options: CameraLinkOptions) {
    super();
    const { robot, cameras } = options.config;
    this.hasDetector = robot.driver === "ros2" && Object.values(cameras).some((c) => c.detections);
  }

  start(): void {
    if (this.hasDetector) this.launch();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.retire();
  }

  /** Requests that arrive during one capture share the next one, so many cost no more than one. */
  capture(camera: string): Promise<EncodedPicture> {
    const picture =
      this.next.get(camera) ??
      Promise.allSettled([this.current.get(camera)]).then(() => {
        this.next.delete(camera);
        const begun = this.begin(camera);
        // Keep only the promise of its end, so that the picture can be garbage-collected.
        this.current.set(camera, begun.then(ignore, ignore));
        return begun;
      });
    this.next.set(camera, picture);
    return picture;
  }

  private async begin(camera: string): Promise<EncodedPicture> {
    const { config, robot } = this.options;
    try {
      const scene = config.robot.driver === "sim" ? await robot.scene() : undefined;
      if (this.isStopped) throw new Refusal("interrupted", "the gateway is shutting down");
      if (!this.child) this.launch();
      if (!this.isUp) throw new Refusal("sensor_fault", "the camera process is being restarted");
      clearTimeout(this.idle);
      if (!this.hasDetector) this.idle = setTimeout(() => this.retire(), IDLE_MS);
      return await new Promise((resolve, reject) => {
        this.waiting.set(camera, { resolve, reject });
        this.child?.send({ camera, scene });
      });
    } catch (error) {
      const { code, reason } = problemOf(error);
      throw new Refusal(code, `the camera "${camera}": ${reason}`);
    } finally {
      this.waiting.delete(camera);
    }
  }

  private launch(): void {
    const { config, rosArguments } = this.options;
    const { robot, ros, sim, cameras } = config;
    const child = new Child<FromCameras, Capture | Configure>({
      script: "dist/cameras/camera-main.js",
      started: () => {
        this.isUp = true;
        child.send({ config: { robot, ros, sim, cameras }, rosArguments });
      },
      heard: (message) => this.hear(message),
      silent: ignore,
      exited: (cause) => this.child === child && this.exited(cause),
    });
    this.child = child;
    child.start();
  }

  private async retire(): Promise<void> {
    const { child } = this;
    clearTimeout(this.idle);
    [this.child, this.isUp] = [undefined, false];
    this.rejectAll(new Refusal("interrupted", "the camera process was stopped"));
    await child?.stop();
  }

  private hear(message: FromCameras): void {
    if (message.type === "detected") this.emit("detected", message.report);
    else if (message.type === "captured") {
      const waiting = this.waiting.get(message.camera);
      if (message.picture) waiting?.resolve(message.picture);
      else if (message.problem) waiting?.reject(Refusal.of(message.problem));
    } else if (message.type === "failed") {
      const { camera, problem } = message;
      const what = camera ? "a detector cannot be read" : "the camera process could not start";
      this.options.log.error({ camera, ...problem }, what);
      if (!camera) this.rejectAll(new Refusal("sensor_fault", problem.reason));
    }
  }

  private exited(cause: string): void {
    this.options.log.warn({ cause }, "the camera process ended");
    this.isUp = false;
    this.rejectAll(new Refusal("sensor_fault", `the camera process ended (${cause})`));
    if (!this.hasDetector) void this.retire();
  }

  private rejectAll(why: Refusal): void {
    for (const { reject } of this.waiting.values()) reject(why);
  }
}

function ignore(): void {}
