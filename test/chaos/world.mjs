import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmdirSync } from "node:fs";
import { setPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { TestAgent } from "../support/agent.js";
import { MAIN, TestGateway } from "../support/gateway.js";
import { monotonic, processesOf, TestRobot } from "../support/ros/robot.js";

const DDS_DOMAIN = 90;
const SHIFTING_CLOCK = fileURLToPath(new URL("shifting-clock.mjs", import.meta.url));
const DISK_SIZE = "2g";

/**
 * A gateway on a small disk of its own, its agents, and a robot on real DDS. All that they see goes
 * into `trace`. It must run in its own mount namespace.
 */
export class World {
  trace = [];
  agents = {};

  note(event, fields = {}) {
    const entry = { event, at: monotonic(), ...fields };
    this.trace.push(entry);
    return entry;
  }

  async start(main = MAIN) {
    this.disk = mkdtempSync(join(tmpdir(), "interlock-disk-"));
    execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_SIZE}`, "tmpfs", this.disk]);
    this.robot = await TestRobot.start(DDS_DOMAIN);
    try {
      // The witness must not be the one that is late.
      setPriority(this.robot.process.pid, -10);
    } catch {}
    this.gateway = await TestGateway.create({
      parent: this.disk,
      command: [process.execPath, "--import", SHIFTING_CLOCK, main],
      settings: {
        "robot.driver": "ros2",
        "limits.messagesPerSecond": 1000,
        "approvals.timeout": 5,
      },
    });
    const { gateway } = this;
    await gateway.addTeam({ mover: {}, trusted: {}, weak: { tools: [] }, peer: {} });
    await gateway.addTeam({ outsider: {} }, "other");
    await this.startHub();
    this.ports = {
      "mqtt.port": Number(new URL(gateway.mqtt).port),
      "web.port": Number(new URL(gateway.web).port),
    };
    await gateway.json(["grant", "add", "trusted", "--tools", "drive,turn", "--until", "1d"]);
    for (const [id, credentials] of Object.entries(gateway.credentials)) {
      const agent = new TestAgent(credentials, id === "outsider" ? "other" : "ops");
      gateway.agents.push(agent);
      this.agents[id] = await agent.connect(gateway.mqtt, { reconnectPeriod: 100 });
      agent.client.on("message", (topic, payload) => {
        if (topic !== agent.topics.in) return;
        const { body, ...message } = JSON.parse(payload);
        this.note("heard", { agent: id, message, outcome: body.outcome, code: body.code });
        // Only recent messages are waited for, and a long list would make each wait slow.
        if (agent.heard.length > 4000) agent.heard.splice(0, 2000);
        agent.states.length = 0;
      });
    }
  }

  startHub() {
    return this.gateway.start({ env: this.robot.env, settings: this.ports });
  }

  /** `intent` tells the checker what the message is. `acked` resolves on its acknowledgement. */
  send(agent, fields, intent = {}) {
    const envelope = this.agents[agent].envelope(fields);
    const { id, to, session } = envelope;
    const sent = this.note("sent", { agent, id, to, session, ...intent });
    // mqtt.js gives up on a message that it had only queued when its connection closed.
    const publish = () =>
      this.agents[agent]
        .publish(JSON.stringify(envelope))
        .catch(() => this.isOver || sleep(100).then(publish));
    const acked = publish().then(() => {
      sent.acked = true;
    });
    return { id, acked, repeat: publish };
  }

  /** An operator's call. Its status is 0 if the hub was not there. */
  async operate(event, path, fields) {
    const entry = this.note(event, fields);
    const { status } = await this.gateway.api(path, {}).catch(() => ({ status: 0 }));
    return Object.assign(entry, { status, answered: monotonic() });
  }

  /** The disk shrinks to what is in use, which fills it at once. */
  setDiskFull(full) {
    const used = execFileSync("df", ["--output=used", this.disk], { encoding: "utf8" }).split(
      "\n",
    )[1];
    execFileSync("mount", [
      "-o",
      `remount,size=${full ? `${Number(used)}k` : DISK_SIZE}`,
      this.disk,
    ]);
  }

  noteMemory() {
    for (const [name, pid] of Object.entries(processesOf(this.gateway))) {
      const kilobytes =
        pid && /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
      if (kilobytes) this.note("memory", { name, pid, megabytes: kilobytes / 1024 });
    }
  }

  async dispose() {
    this.isOver = true;
    await this.gateway?.dispose();
    await this.robot?.stop();
    execFileSync("umount", ["--lazy", this.disk]);
    rmdirSync(this.disk);
  }
}
