import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { freePort } from "./free-port.js";

/** A real Mosquitto on loopback. It needs no test runner. `lines` are more of its config. */
export class Mosquitto {
  static async start(lines = ["allow_anonymous true"]) {
    const broker = new Mosquitto();
    broker.port = await freePort();
    broker.url = `mqtt://127.0.0.1:${broker.port}`;
    broker.dir = mkdtempSync(join(tmpdir(), "mosquitto-"));
    const config = [`user ${userInfo().username}`, "set_tcp_nodelay true", "log_dest stderr"];
    config.push(`listener ${broker.port} 127.0.0.1`, ...lines);
    writeFileSync(join(broker.dir, "conf"), `${config.join("\n")}\n`);
    await broker.run();
    return broker;
  }

  async run() {
    this.process = spawn("mosquitto", ["-c", join(this.dir, "conf")], {
      env: { PATH: [process.env.PATH, "/usr/sbin"].join(delimiter) },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.exited = once(this.process, "exit");
    await new Promise((resolve, reject) => {
      let last;
      createInterface(this.process.stderr).on("line", (line) => {
        last = line;
        if (line.endsWith(" running")) resolve();
      });
      this.exited.then(() => reject(new Error(`Mosquitto ended: ${last}`)), reject);
    });
  }

  kill() {
    this.process.kill("SIGKILL");
    return this.exited;
  }

  async dispose() {
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** A TCP link to a port on loopback, which can be cut, and keeps what crossed it if asked to. */
export class Wire {
  sockets = new Set();
  chunks = [];
  isCut = false;

  static async to(port, { record = false } = {}) {
    const wire = new Wire();
    wire.server = createServer({ noDelay: true }, (near) => {
      if (wire.isCut) return near.destroy();
      const far = connect({ port, host: "127.0.0.1", noDelay: true });
      wire.carry(near, far, record);
      wire.carry(far, near, record);
    }).listen(0, "127.0.0.1");
    await once(wire.server, "listening");
    wire.url = `mqtt://127.0.0.1:${wire.server.address().port}`;
    return wire;
  }

  carry(from, to, record) {
    this.sockets.add(from);
    if (record) from.on("data", (chunk) => this.chunks.push(chunk));
    from.on("error", () => {}).pipe(to);
    from.on("close", () => {
      this.sockets.delete(from);
      to.end();
    });
  }

  cut() {
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend() {
    this.isCut = false;
  }

  dispose() {
    this.cut();
    this.server.close();
  }
}
