// Kills the hub at random points in running workflows, and checks what is left.
//
//   node test/teamwork/kills.mjs [KILLS] [SEED]
import { EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import fc from "fast-check";
import { gatewayFolder } from "../../dist/config/paths.js";
import { TestAgent } from "../support/agent.js";
import { TestGateway } from "../support/gateway.js";

const AT_ONCE = 6;
/** About as many events as it takes those tasks to go from start to end. */
const MOST_EVENTS = 90;
const STALLED_MS = 60_000;
const TOOLS = ["lookup", "stamp", "file"];

/** Every kind of stage. The timeouts are long, so that a lost message shows as a stall. */
const WORKFLOW = `
stages:
  draft: { ask: a, maxVisits: 2, timeout: 86400 }
  review: { review: [b], onReject: draft, timeout: 86400 }
  lookup: { steps: [{ tool: lookup, args: { job: $input.job } }], retries: 3 }
  collect: { gather: [a, b], timeout: 86400 }
  findings: { merge: collect }
  clerk: { ask: clerk, uses: [], retries: 3, timeout: 86400 }
  sign-off: { signOff: olga }
  stamp: { steps: [{ tool: stamp, args: { job: $input.job } }], retries: 3 }
result: $findings
`;

/** An agent that sends a message again until it is acknowledged, and never after that. */
class Sender extends TestAgent {
  unacknowledged = new Map();
  acknowledged = new Set();

  post(fields) {
    if (this.acknowledged.has(fields.id) || this.unacknowledged.has(fields.id)) return;
    this.unacknowledged.set(fields.id, fields);
    this.attempt(fields);
  }

  attempt(fields) {
    const stored = (id) => this.unacknowledged.delete(id) && this.acknowledged.add(id);
    this.send(fields).then(stored, () => {});
  }

  async reconnect(url) {
    await this.connect(url);
    for (const fields of this.unacknowledged.values()) this.attempt(fields);
  }
}

/** The clerk's model calls a tool once, and then answers. */
function clerkSays({ messages }) {
  const current = messages.at(-1).content.split("Message from ").at(-1);
  const [, job] = /"job":"([^"]+)"/.exec(current);
  const next = current.includes("You called")
    ? { answer: "filed" }
    : { tool: "file", args: { job } };
  return { choices: [{ message: { content: JSON.stringify({ needs: [], notes: "", next }) } }] };
}

function answerTo({ stage, input, feedback, answers, results }, agent) {
  if (stage === "review") return { body: { approved: results.draft !== "rough" } };
  if (stage === "collect") return { body: [input.job, agent] };
  if (input.asks && !answers) return { type: "human.ask", body: { question: "Sure?" } };
  return { body: input.rough && !feedback ? "rough" : "good" };
}

class KillRun extends EventEmitter {
  calls = [];
  jobs = [];
  finals = new Map();
  starting = true;

  async open() {
    this.service = createServer(async (request, response) => {
      const body = await json(request).catch(() => undefined);
      if (!body) return;
      const tool = request.url.slice(1);
      if (TOOLS.includes(tool)) this.calls.push(`${tool} ${body.job}`);
      this.emit("event");
      // The effect has happened, and for a moment the hub does not know it.
      await sleep(5);
      response.end(JSON.stringify(TOOLS.includes(tool) ? {} : clerkSays(body)));
    }).listen(0, "127.0.0.1");
    await once(this.service, "listening");
    const url = `http://127.0.0.1:${this.service.address().port}`;
    const schema = { properties: { job: { type: "string" } } };
    const tool = (name, risk) => ({
      description: name,
      risk,
      schema,
      http: { url: `${url}/${name}` },
    });
    this.gateway = await TestGateway.create({
      settings: {
        "limits.messagesPerSecond": 1e6,
        "model.backend": "openai",
        "model.openai.url": url,
        tools: {
          lookup: tool("lookup", "none"),
          file: tool("file", "none"),
          stamp: tool("stamp", "normal"),
        },
        agents: { clerk: { owner: "olga", role: "a clerk", tools: ["file"], sessions: ["ops"] } },
      },
    });
    const role = { owner: "olga", tools: TOOLS };
    await this.gateway.addTeam({ boss: role, a: role, b: role });
    this.definitionFile = join(this.gateway.dir, "flow.yaml");
    writeFileSync(this.definitionFile, WORKFLOW);
    this.agents = Object.values(this.gateway.credentials).map((login) => {
      const agent = new Sender(login);
      let read = 0;
      return agent.on("heard", () => {
        while (read < agent.heard.length) this.hear(agent, agent.heard[read++]);
      });
    });
  }

  async startHub() {
    await this.gateway.start({
      settings: { "workflows.flow.definitionFile": this.definitionFile },
    });
    for (const agent of this.agents) await agent.reconnect(this.gateway.mqtt);
    this.startJobs();
    this.operate(this.gateway.process).catch(() => {});
  }

  async killHub() {
    await this.gateway.kill("SIGKILL");
    for (const agent of this.agents) await agent.client.endAsync(true);
  }

  startJobs() {
    const [boss] = this.agents;
    while (this.starting && this.jobs.length - this.finals.size < AT_ONCE) {
      const n = this.jobs.length;
      const job = `job-${n}`;
      const body = { workflow: "flow", input: { job, rough: n % 2 === 0, asks: n % 3 === 0 } };
      this.jobs.push(job);
      boss.post({ id: job, to: "workflows", type: "workflow.start", body });
      boss.post({ id: `memo-${n}`, to: "b" });
    }
  }

  hear(agent, { id, type, status, replyTo, body }) {
    if (type === "workflow.ask") {
      agent.post({ id: `re-${id}`, to: "workflows", replyTo: id, ...answerTo(body, agent.id) });
    } else if (type === "workflow.result" && status === "final") {
      this.finals.set(replyTo, new Map(this.finals.get(replyTo)).set(id, body));
      this.startJobs();
    }
    this.emit("event");
  }

  /** A person who agrees to everything, for as long as this hub lives. */
  async operate(hub) {
    const { gateway } = this;
    while (gateway.process === hub) {
      for (const { id } of (await gateway.api("/approvals")).body) await gateway.approve(id);
      for (const { id, kind } of (await gateway.api("/inbox")).body) {
        await gateway.api(
          `/inbox/${id}`,
          kind === "review" ? { choice: "approve" } : { text: "yes" },
        );
      }
      await sleep(20);
    }
  }

  /** False if nothing happens any more. */
  nextEvent() {
    return once(this, "event", { signal: AbortSignal.timeout(STALLED_MS) }).catch(() => false);
  }

  get unfinished() {
    return this.jobs.filter((job) => !this.finals.has(job));
  }

  async judge() {
    const db = new Database(gatewayFolder(this.gateway.dir).database, { readonly: true });
    const stored = new Set(db.prepare("SELECT sender || '/' || id FROM messages").pluck().all());
    db.close();
    const acknowledged = this.agents.flatMap(({ id, acknowledged }) =>
      [...acknowledged].map((sent) => `${id}/${sent}`),
    );
    const delivered = new Set(this.agents[2].heard.map(({ from, id }) => `${from}/${id}`));
    const endings = [...this.finals].map(([job, finals]) => ({ job, ...[...finals.values()][0] }));
    const succeeded = endings.filter(({ outcome }) => outcome === "succeeded");
    const interrupted = endings.filter(({ code, reason }) => code === "interrupted" && reason);
    const isWhole = ({ job, result }) =>
      TOOLS.every((tool) => this.calls.includes(`${tool} ${job}`)) &&
      result.map(({ item }) => item).join() === `${job},a,b`;
    const audit = await this.gateway.cli(["audit", "verify"]);
    return {
      counts: {
        tasks: this.jobs.length,
        succeeded: succeeded.length,
        interrupted: interrupted.length,
        acknowledged: acknowledged.length,
        toolCalls: this.calls.length,
      },
      faults: [
        ...this.unfinished.map((job) => `${job} never ended`),
        ...[...this.finals]
          .filter(([, finals]) => finals.size > 1)
          .map(([job]) => `${job} ended twice`),
        ...endings
          .filter((ending) => !succeeded.includes(ending) && !interrupted.includes(ending))
          .map(({ job, code, reason }) => `${job} failed with ${code}: ${reason}`),
        ...succeeded.filter((ending) => !isWhole(ending)).map(({ job }) => `${job} skipped work`),
        ...acknowledged.filter((id) => !stored.has(id)).map((id) => `${id} was lost`),
        ...acknowledged
          .filter((id) => id.includes("memo") && !delivered.has(id))
          .map((id) => `${id} never came`),
        ...this.calls
          .filter((call, i) => this.calls.indexOf(call) !== i)
          .map((call) => `${call} ran twice`),
        ...(audit.code === 0 ? [] : [`the audit chain is broken: ${audit.stderr}`]),
      ],
    };
  }

  async close() {
    for (const agent of this.agents ?? []) agent.client?.end(true);
    await this.gateway?.dispose();
    this.service.close().closeAllConnections();
  }
}

/** Resolves with counts of what happened, and the faults, of which there should be none. */
export async function runKills(kills, seed, onKill = () => {}) {
  const point = fc.tuple(fc.integer({ min: 1, max: MOST_EVENTS }), fc.nat(4));
  const points = fc.sample(point, { numRuns: kills, seed, unbiased: true });
  const run = new KillRun();
  try {
    await run.open();
    for (const [index, [events, milliseconds]] of points.entries()) {
      await run.startHub();
      for (let left = events; left > 0; left--) {
        if (!(await run.nextEvent()))
          throw new Error(`stalled: ${run.unfinished}\n${run.gateway.logs}`);
      }
      if (milliseconds > 0) await sleep(milliseconds);
      await run.killHub();
      onKill(index + 1);
    }
    run.starting = false;
    await run.startHub();
    while (run.unfinished.length > 0 && (await run.nextEvent()));
    // Mail keeps its order, so once this has come, so have the memos before it.
    const [boss, , b] = run.agents;
    const last = await boss.send({ to: "b" });
    await b.hears(({ id }) => id === last);
    return await run.judge();
  } finally {
    await run.close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
  const progress = (done) => done % 10 === 0 && console.error(`${done} kills`);
  const { counts, faults } = await runKills(kills, seed, progress);
  console.log({ kills, seed, ...counts, faults });
  if (faults.length > 0) process.exitCode = 1;
}
