import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Logger } from "pino";

/** Two pings in a row may be lost before systemd ends the service. */
const PINGS_PER_PERIOD = 3;

/**
 * Tells systemd that the hub is ready, and that its event loop still turns. Node cannot write to a
 * Unix datagram socket, so each message goes through systemd-notify.
 */
export class SystemdNotifier {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Logger,
  ) {}

  async start(): Promise<void> {
    const { NOTIFY_SOCKET, WATCHDOG_USEC, WATCHDOG_PID, SYSTEMD_EXEC_PID } = this.env;
    // Under a launch file that is itself a service, the socket is there but is not ours to use.
    const mainPid = WATCHDOG_PID ?? SYSTEMD_EXEC_PID;
    if (!NOTIFY_SOCKET || (mainPid && Number(mainPid) !== process.pid)) return;
    const periodMs = Number(WATCHDOG_USEC) / 1000;
    if (periodMs > 0) {
      this.timer = setInterval(() => this.send("WATCHDOG=1"), periodMs / PINGS_PER_PERIOD);
    }
    await this.send("READY=1");
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async send(message: string): Promise<void> {
    await promisify(execFile)("systemd-notify", [message], { env: this.env }).catch((error) =>
      this.log.error({ error: error.message }, "systemd could not be notified"),
    );
  }
}
