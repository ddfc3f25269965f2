import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { packagePath } from "../../dist/config/paths.js";

/** A file of docs/protocol/. */
export const fixture = (name) => JSON.parse(readFileSync(packagePath(`docs/protocol/${name}`)));

const ajv = new Ajv({ validateFormats: false });

/** By the published schema, as an outside program would check it. Null if there are none. */
export function schemaFaults(name, value) {
  if (!ajv.getSchema(name)) ajv.addSchema(fixture(`${name}.schema.json`), name);
  return ajv.validate(name, value) ? null : ajv.errors;
}
