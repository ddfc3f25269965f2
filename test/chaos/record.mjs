// All that the agents, the operator and the robot saw, as JSON lines. It is judged after the run,
// so that the harness itself stays small and quick while it is a witness.
import { createReadStream, createWriteStream } from "node:fs";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { monotonic } from "../support/ros/robot.js";

export class Recorder {
  lines = "";

  constructor(file) {
    this.file = createWriteStream(file);
    this.timer = setInterval(() => this.flush(), 250);
  }

  note(event, fields) {
    this.lines += `${JSON.stringify({ event, at: Math.round(monotonic()), ...fields })}\n`;
  }

  flush() {
    this.file.write(this.lines);
    this.lines = "";
  }

  close() {
    clearInterval(this.timer);
    return finished(this.file.end(this.lines));
  }
}

export async function readRecord(file) {
  const entries = [];
  for await (const line of createInterface(createReadStream(file))) entries.push(JSON.parse(line));
  return indexed(entries);
}

export const moves = ({ linear, angular }) => linear !== 0 || angular !== 0;

/** How many of the entries, which are in order of time, are from before `time`. */
function countBefore(entries, time) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle].at < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The entry that is in force at `from`, and those that follow it up to `to`. */
export const inForce = (entries, from, to) =>
  entries.slice(Math.max(0, countBefore(entries, from) - 1), countBefore(entries, to));

export const between = (entries, from, to) =>
  entries.slice(countBefore(entries, from), countBefore(entries, to));

/** Sorts the entries by event, and gives each sent message its `acked`, `answers` and `receivers`. */
export function indexed(entries) {
  const [byEvent, byId] = [{}, new Map()];
  for (const entry of entries) {
    byEvent[entry.event] ??= [];
    byEvent[entry.event].push(entry);
  }
  const of = (event) => byEvent[event] ?? [];
  for (const sent of of("sent"))
    byId.set(sent.id, Object.assign(sent, { answers: [], receivers: [] }));
  for (const { id, at } of of("acked")) byId.get(id).acked = at;
  for (const heard of of("heard")) {
    byId.get(heard.id)?.receivers.push(heard.agent);
    const request = byId.get(heard.replyTo);
    request?.answers.push(heard);
    if (request && heard.status === "final") request.final ??= heard;
  }
  const ofKind = (...kinds) => of("sent").filter(({ kind }) => kinds.includes(kind));
  return { of, ofKind, commands: of("command"), truth: of("truth") };
}
