// Writes what follows from the config's zod schema: its JSON Schema, and the table of settings in
// docs/reference/configuration.md. With --check, it only says whether they are current.
import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { configSchema } from "../dist/config/schema.js";

const HEADING = "## Settings\n";
const schema = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });

function* rows(node, path) {
  const { properties, additionalProperties: entry, required = [] } = node;
  if (entry?.properties) yield* rows(entry, `${path}NAME.`);
  for (const [name, child] of Object.entries(properties ?? {})) {
    const hasKeys = child.properties || child.additionalProperties?.properties;
    const choices = child.enum?.map((choice) => `\`${choice}\``).join(", ");
    const meaning = [child.description, choices].filter(Boolean).join(": ").replaceAll("|", "\\|");
    const given = child.default === undefined ? "" : `\`${JSON.stringify(child.default)}\``;
    const fallback = hasKeys ? "" : required.includes(name) ? "required" : given;
    if (!hasKeys || meaning) yield `| \`${path}${name}\` | ${fallback} | ${meaning} |`;
    if (hasKeys) yield* rows(child, `${path}${name}.`);
  }
}

const page = readFileSync("docs/reference/configuration.md", "utf8");
const table = ["| Key | Default | Meaning |", "|---|---|---|", ...rows(schema, "")].join("\n");
const files = {
  "firmware-config/config.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
  "docs/reference/configuration.md": `${page.slice(0, page.indexOf(HEADING))}${HEADING}\n${table}\n`,
};
for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) {
    console.error(`${file} is out of date: run "node scripts/config-reference.mjs"`);
    process.exitCode = 1;
  }
}
