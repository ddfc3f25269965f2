import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { openConfig, profileFile } from "../../config/load.js";
import { type GatewayFolder, gatewayFolder } from "../../config/paths.js";
import { configSchema } from "../../config/schema.js";
import { operatorRoles } from "../../identity/operators.js";
import { openRecords } from "../../identity/records.js";
import { Refusal } from "../../protocol/problem.js";
import { initialize } from "../initialize.js";
import { ROS_VARIABLE, recordRosEnvironment } from "./ros-environment.js";
import { moveIn, syncDisk } from "./staging.js";

export const TOKENS_FILE = "first-tokens.json";

/** Any other key is a setting, laid over the profile. */
const provisionSchema = z.looseObject({
  profile: z.string(),
  operators: z
    .array(z.strictObject({ name: z.string(), role: z.enum(operatorRoles).default("operator") }))
    .default([]),
  environment: z
    .strictObject({
      setupFile: z.string(),
      variables: z
        .record(z.string().regex(ROS_VARIABLE), z.union([z.string(), z.int()]).transform(String))
        .default({}),
    })
    .optional(),
});
type Provision = z.output<typeof provisionSchema>;

type Settings = Record<string, unknown>;
const isSection = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function layOver(base: unknown, top: unknown): unknown {
  if (!isSection(base) || !isSection(top)) return top;
  const laid = Object.entries(top).map(([key, value]) => [key, layOver(base[key], value)]);
  return { ...base, ...Object.fromEntries(laid) };
}

/** As `--set` texts, which leave the rest of the profile and its comments as they are. */
function asOverrides(settings: Settings, prefix = ""): string[] {
  return Object.entries(settings).flatMap(([key, value]) =>
    isSection(value) && Object.keys(value).length > 0
      ? asOverrides(value, `${prefix}${key}.`)
      : `${prefix}${key}=${JSON.stringify(value)}`,
  );
}

/** So that the clones of one image can each have a robot id of their own. */
function fillIn(id: string): string {
  // Hashed, because systemd asks that the machine id itself is not shown on the network.
  const machine = () => hash("sha256", `interlock ${readFileSync("/etc/machine-id", "utf8")}`);
  return id
    .replace("{hostname}", () => hostname().toLowerCase().replace(/\..*/, ""))
    .replace("{machine}", () => machine().slice(0, 8));
}

function readProvision(file: string) {
  const yaml = openConfig(file, []);
  const id = yaml.document.getIn(["robot", "id"]);
  if (typeof id === "string") yaml.document.setIn(["robot", "id"], fillIn(id));
  const { profile: name, operators, environment, ...settings } = yaml.read(provisionSchema);
  const profile = profileFile(/\.ya?ml$/.test(name) ? resolve(dirname(file), name) : name);
  // Checked through this file, so that a wrong setting is reported with its line here.
  const whole = layOver(openConfig(profile, []).document.toJS(), settings);
  yaml.read(z.preprocess(() => whole, configSchema));
  return { profile, operators, environment, overrides: asOverrides(settings) };
}

function sourced({ setupFile, variables }: NonNullable<Provision["environment"]>) {
  const script = 'source "$1" >&2 && exec "$2" --print "JSON.stringify(process.env)"';
  try {
    const output = execFileSync("bash", ["-c", script, "bash", setupFile, process.execPath]);
    return { ...JSON.parse(output.toString()), ...variables };
  } catch {
    throw new Refusal("invalid_args", `environment.setupFile: ${setupFile} cannot be sourced`);
  }
}

async function build(file: string, overrides: string[], into: GatewayFolder): Promise<void> {
  const plan = readProvision(file);
  await initialize(into, plan.profile, [...plan.overrides, ...overrides]);
  if (plan.environment) recordRosEnvironment(into, sourced(plan.environment));
  const { operators, store } = openRecords(into);
  try {
    const tokens = plan.operators.map((one) => ({
      ...one,
      token: operators.add(one, "provision"),
    }));
    // Not printed: at first boot that would put them in the journal.
    writeFileSync(join(into.root, TOKENS_FILE), `${JSON.stringify(tokens, null, 2)}\n`, {
      mode: 0o600,
    });
  } finally {
    store.close();
  }
}

/** Sets up a new gateway from one file. After a power cut at any point, it can be run again. */
export async function provision(folder: GatewayFolder, file: string, overrides: string[]) {
  const draft = gatewayFolder(join(folder.root, ".provision-draft"));
  const whole = gatewayFolder(join(folder.root, ".provision-whole"));
  if (!existsSync(whole.root)) {
    const taken = [folder.keys, folder.database].find((path) => existsSync(path));
    if (taken) {
      const cause = `${taken} exists without ${basename(folder.config)}`;
      throw new Refusal("conflict", `${cause}; provision overwrites nothing`);
    }
    mkdirSync(folder.root, { recursive: true, mode: 0o700 });
    rmSync(draft.root, { recursive: true, force: true });
    await build(resolve(file), overrides, draft);
    syncDisk(draft.root);
    renameSync(draft.root, whole.root);
  }
  moveIn(whole, folder);
}
