import { createRequire } from "node:module";
import { placeholdersIn } from "../protocol/template.js";
import {
  declarationSchema,
  type Endpoint,
  type OwnTool,
  type RosBinding,
} from "./sections/own-tools.js";

/** The key's path within the tool, and the cause. */
type Faults = Generator<[path: string, message: string]>;

/** How a tool's schema is compiled, both when the config loads and when a request is checked. */
export const AJV_OPTIONS = {
  allErrors: true,
  validateFormats: false,
  allowUnionTypes: true,
  addUsedSchema: false,
  ownProperties: true,
};

const INTERFACE_KINDS = { topic: "msg", service: "srv", action: "action", read: "msg" } as const;
/** They decide where a request goes and where it ends, so they are not the config's to set. */
const FRAMING_HEADERS = /^(host|content-length|transfer-encoding|connection)$/i;

/** What is wrong with a tool's declaration, beyond its shape. */
function* faultsOfTool(tool: OwnTool): Faults {
  const { http, ros, owner, device, risk } = tool;
  yield* faultsOfSchema(tool.schema);
  if (!http === !ros) yield ["http", "expected either http or ros"];
  if (http) yield* faultsOfEndpoint("http", http, tool);
  if (ros) yield* faultsOfRos(ros, tool);
  if (device === "base" || device === "arm") {
    if (!ros?.action)
      yield ["device", `only a ROS action may move the ${device}: stop must end it`];
    if (risk === "none") yield ["risk", `a tool that moves the ${device} cannot be "none"`];
  }
  if (!owner) return;
  if (!owner.argument === !owner.lookup) yield ["owner", "expected either argument or lookup"];
  if (owner.lookup) yield* faultsOfEndpoint("owner.lookup", owner.lookup, tool);
  if (owner.argument && !isAlwaysGiven(owner.argument, tool)) {
    yield ["owner.argument", `"${owner.argument}" must be a required argument`];
  }
}

export function* faultsOfSchema(schema: OwnTool["schema"]): Faults {
  // Most commands and most configs need no ajv, and it takes a while to load.
  const { Ajv }: typeof import("ajv") = createRequire(import.meta.url)("ajv");
  const ajv = new Ajv({ ...AJV_OPTIONS, strictTypes: true, strictRequired: false });
  if ("$async" in schema) yield ["schema.$async", "a schema cannot be asynchronous"];
  for (const name of schema.required.filter((key) => !Object.hasOwn(schema.properties, key))) {
    yield ["schema.required", `"${name}" is not one of the properties`];
  }
  try {
    const validate = ajv.compile({ ...schema, required: [] });
    for (const [name, { default: value }] of Object.entries(schema.properties)) {
      if (value === undefined || validate({ [name]: value })) continue;
      const error = validate.errors?.find(({ instancePath }) =>
        instancePath.startsWith(`/${name}`),
      );
      if (error) yield [`schema.properties.${name}.default`, `${error.message}`];
    }
  } catch (error) {
    yield ["schema", (error as Error).message];
  }
}

function* faultsOfEndpoint(at: string, endpoint: Endpoint, tool: OwnTool): Faults {
  const { url, query, headers, body, method } = endpoint;
  if (!/^https?:\/\/[^/?#{}@\\]+([/?][^#]*)?$/.test(url) || !URL.canParse(url)) {
    yield [`${at}.url`, "expected http(s)://host/path, with no password and a fixed host"];
  }
  for (const name of placeholdersIn(url).filter((key) => !isAlwaysGiven(key, tool))) {
    yield [`${at}.url`, `{${name}} must be an argument that is required or has a default`];
  }
  for (const name of Object.keys(headers)) {
    if (!/^[\w-]+$/.test(name) || FRAMING_HEADERS.test(name)) {
      yield [`${at}.headers.${name}`, "this header cannot be set"];
    }
  }
  if (endpoint.tokenHeader && !endpoint.tokenFile) {
    yield [`${at}.tokenHeader`, "it has no secret to carry; add tokenFile, or remove it"];
  }
  if (body && method === "GET") yield [`${at}.body`, "a GET has no body; use query"];
  for (const [key, template] of Object.entries({ query, headers, body })) {
    yield* faultsOfTemplate(`${at}.${key}`, template, tool);
  }
}

function* faultsOfRos(ros: RosBinding, tool: OwnTool): Faults {
  const [kind, another] = (["topic", "service", "action", "read"] as const).filter((k) => ros[k]);
  if (!kind || another) yield ["ros", "expected one of topic, service, action and read"];
  else if (!ros.type.includes(`/${INTERFACE_KINDS[kind]}/`)) {
    yield ["ros.type", `expected a type of the form package/${INTERFACE_KINDS[kind]}/Name`];
  }
  if (ros.topic && /^geometry_msgs\/msg\/Twist(Stamped)?$/.test(ros.type)) {
    yield ["ros.type", "velocities must pass the guard: use drive, turn or go_to"];
  }
  if (ros.action && !tool.device) {
    yield ["device", "say what the action moves: base, arm or a name of your own"];
  }
  if (ros.relayedTo && !ros.action) yield ["ros.relayedTo", "it is for an action"];
  if (!ros.read && (ros.latched || ros.maxAge)) yield ["ros", "latched and maxAge are for a read"];
  for (const key of ["succeededIf", "fields"] as const) {
    if (ros.topic && ros[key])
      yield [`ros.${key}`, "a published message gets no answer; remove it"];
  }
  if (ros.read && ros.message) yield ["ros.message", "a read sends nothing"];
  yield* faultsOfTemplate("ros.message", ros.message, tool);
}

function* faultsOfTemplate(at: string, template: unknown, tool: OwnTool): Faults {
  const { properties } = tool.schema;
  if (typeof template !== "object" || template === null) {
    for (const name of placeholdersIn(template).filter((key) => !Object.hasOwn(properties, key))) {
      yield [at, `{${name}} is not one of the schema's properties`];
    }
    return;
  }
  const entries = Object.entries(template);
  const [key, value] = entries[0] ?? [""];
  // YAML reads an unquoted {name} as a map with one empty key.
  if (entries.length === 1 && value === null && Object.hasOwn(properties, key)) {
    yield [at, `put the placeholder in quotes: "{${key}}"`];
  }
  for (const [name, inner] of entries) yield* faultsOfTemplate(`${at}.${name}`, inner, tool);
}

function isAlwaysGiven(name: string, { schema }: OwnTool): boolean {
  return schema.required.includes(name) || schema.properties[name]?.default !== undefined;
}

export const ownToolSchema = declarationSchema.superRefine((tool, context) => {
  for (const [path, message] of faultsOfTool(tool)) {
    context.addIssue({ code: "custom", path: path.split("."), message });
  }
});
