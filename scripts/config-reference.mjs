// Writes what follows from the config's zod schema: its JSON Schema, and the tables of settings in
// docs/reference/configuration.md. With --check, it only says whether they are current.
import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { configSchema } from "../dist/config/schema.js";

const HEADING = "## Settings\n";
const LEGEND =
  "`NAME` stands for a name that you choose, and `[]` for each item of a list. A required key of an optional section is needed only if you use that section.";
const schema = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });

/** The settings directly under a setting, and how a key leads to them. */
function childrenOf(node) {
  if (node.additionalProperties?.properties) return [".NAME.", node.additionalProperties];
  if (node.items?.properties) return ["[].", node.items];
  return node.properties && [".", node];
}

function* rows(key, node, isRequired) {
  const [step, parent] = childrenOf(node) ?? [];
  const choices = node.enum && `One of ${node.enum.map((choice) => `\`${choice}\``).join(", ")}`;
  const meaning = [node.description, choices].filter(Boolean).join(". ").replaceAll("|", "\\|");
  const given = node.default === undefined ? "" : `\`${JSON.stringify(node.default)}\``;
  const fallback = parent ? "" : isRequired ? "required" : given;
  if (!parent || meaning) yield `| \`${key}\` | ${fallback} | ${meaning} |`;
  for (const [name, child] of Object.entries(parent?.properties ?? {})) {
    yield* rows(`${key}${step}${name}`, child, parent.required?.includes(name));
  }
}

const sections = Object.entries(schema.properties).map(([key, node]) =>
  [`### ${key}\n`, "| Key | Default | Meaning |", "|---|---|---|", ...rows(key, node)].join("\n"),
);
const settings = [LEGEND, ...sections].join("\n\n");
const page = readFileSync("docs/reference/configuration.md", "utf8");
const files = {
  "firmware-config/config.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
  "docs/reference/configuration.md": `${page.slice(0, page.indexOf(HEADING))}${HEADING}\n${settings}\n`,
};
for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) {
    console.error(`${file} is out of date: run "node scripts/config-reference.mjs"`);
    process.exitCode = 1;
  }
}
