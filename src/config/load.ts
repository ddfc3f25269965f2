import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isMap, isPair, isScalar, parse, visit } from "yaml";
import { Refusal } from "../protocol/problem.js";
import { packagePath } from "./paths.js";
import { type Config, configSchema } from "./schema.js";
import { YamlFile } from "./yaml-file.js";

const PROFILES = packagePath("firmware-config/profiles");
/** Under these keys, the keys are the user's own and mean nothing to the gateway. */
const USERS_DATA = [
  "schema",
  "body",
  "query",
  "headers",
  "message",
  "poses",
  "succeededIf",
  "args",
  "input",
  "inputs",
];
/** The user names the entries of these sections, and may choose one of the keys above. */
const NAMED_ENTRIES = ["tools", "workflows", "missions"];
const BUILTIN = "builtin:";

/** `overrides` are the `key=value` texts of `--set`. */
export function loadConfig(file: string, overrides: string[] = []): Config {
  const yaml = openConfig(file, overrides);
  mapPaths(yaml, (path) =>
    path.startsWith(BUILTIN) ? packagePath(path.slice(BUILTIN.length)) : path,
  );
  return yaml.read(configSchema);
}

/** The file with its comments, its overrides applied and its relative paths made absolute. */
export function openConfig(file: string, overrides: string[]): YamlFile {
  const yaml = new YamlFile(file);
  const from = (base: string) => (path: string) =>
    path.startsWith(BUILTIN) ? path : resolve(base, path);
  mapPaths(yaml, from(dirname(file)));
  dropEmptySections(yaml);
  for (const override of overrides) {
    try {
      const [, key, value] = /^([^=]+)=(.*)$/s.exec(override) ?? [];
      if (key === undefined || value === undefined) throw new Error("expected key=value");
      yaml.override(key.split("."), parse(value));
    } catch (error) {
      throw new Refusal("invalid_args", `--set ${override}: ${(error as Error).message}`);
    }
  }
  mapPaths(yaml, from(process.cwd()));
  return yaml;
}

/** A profile is a config file. Those that ship can be named without their path. */
export function profileFile(nameOrFile: string): string {
  const names = readdirSync(PROFILES).map((file) => basename(file, ".yaml"));
  if (names.includes(nameOrFile)) return resolve(PROFILES, `${nameOrFile}.yaml`);
  if (existsSync(nameOrFile)) return resolve(nameOrFile);
  throw new Refusal(
    "not_found",
    `the profile "${nameOrFile}" is neither a file nor one of: ${names.join(", ")}`,
  );
}

/** A section whose settings are all commented out. An empty setting is still an error. */
function dropEmptySections({ document: { contents } }: YamlFile): void {
  if (!isMap(contents)) return;
  contents.items = contents.items.filter(({ value }) => !isScalar(value) || value.value !== null);
}

/** Every key that ends in File or Dir holds a path. */
function mapPaths({ document }: YamlFile, change: (path: string) => string): void {
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      const name = String(key);
      const [section, ...deeper] = ancestors.filter(isPair);
      const isEntry = deeper.length === 0 && NAMED_ENTRIES.includes(String(section?.key));
      if (USERS_DATA.includes(name) && !isEntry) return visit.SKIP;
      if (/[a-z](File|Dir)$/.test(name) && isScalar(value) && typeof value.value === "string") {
        value.value = change(value.value);
      }
      return undefined;
    },
  });
}
