import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Refusal } from "../../protocol/problem.js";
import { Client, type ClientOptions } from "../client.js";
import { type ConnectionFile, isPath, readConnectionFile } from "../connection-file.js";
import { Fleet } from "./fleet.js";
import { FileJournal } from "./journal.js";
import type { Opener } from "./member.js";

export interface FleetOptions
  extends Pick<ClientOptions, "via" | "session" | "onMessage" | "onError"> {
  /** Seconds to wait for all robots. Those that have not answered join when they do. 3 by default. */
  timeout?: number;
  /** The folder for the claims of missions that have an id. By default `claims` in the fleet's. */
  journal?: string;
}

/** Takes a folder with one connection file for each robot, or a list of such files. */
export async function connectFleet(
  source: string | URL | ConnectionFile[],
  { timeout = 3, journal, ...options }: FleetOptions = {},
): Promise<Fleet> {
  const files = isPath(source) ? await filesIn(pathOf(source)) : source;
  if (files.length === 0) {
    throw new Refusal(
      "not_found",
      `${isPath(source) ? source : "the list"} has no connection file`,
    );
  }
  const robots = new Map<string, Opener>();
  for (const [index, file] of files.entries()) {
    const label = isPath(file) ? basename(pathOf(file)) : `file ${index + 1}`;
    const [robot, open] = await openerOf(file, label, options);
    // Two robots that share an id are a mistake, but a stop must reach both.
    robots.set(robots.has(robot) ? `${robot} (file ${index + 1})` : robot, open);
  }
  const claims = journal ?? (isPath(source) ? join(pathOf(source), "claims") : undefined);
  const folder = claims && resolve(claims);
  const fleet = new Fleet({
    robots,
    journalOf: folder ? (id) => new FileJournal(folder, id) : undefined,
    onError: options.onError ?? console.error,
  });
  await fleet.ready(timeout);
  return fleet;
}

const pathOf = (path: string | URL) => (path instanceof URL ? fileURLToPath(path) : path);

async function filesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(({ code }) => {
    throw new Refusal("not_found", `${folder} is no folder that can be read (${code})`);
  });
  const files = names.filter((name) => name.endsWith(".json") && !name.startsWith("."));
  return files.sort().map((name) => join(folder, name));
}

/** A file that cannot be read stands in the fleet under its `label`, as a robot that is offline. */
async function openerOf(
  file: ConnectionFile,
  label: string,
  options: ClientOptions,
): Promise<[string, Opener]> {
  try {
    const invitation = await readConnectionFile(file);
    return [invitation.robot, (handlers) => new Client(invitation, { ...options, ...handlers })];
  } catch (error) {
    const fail = () => {
      throw error;
    };
    return [label, fail];
  }
}
