import { expect, test } from "vitest";
import { ownToolSchema } from "./own-tool-checks.js";

const http = { url: "http://localhost/x" };
const schema = { properties: { id: { type: "string" } } };
const action = { action: "dock", type: "pkg/action/Dock" };

test.each([
  [{}, "either http or ros"],
  [{ http, ros: action, device: "base" }, "either http or ros"],
  [{ http, schema: { properties: { n: { type: "number", maximun: 3 } } } }, "maximun"],
  [{ http, schema: { properties: { n: { maximum: 3 } } } }, 'missing type "number"'],
  [{ http, schema: { properties: { n: { type: "number", maximum: "0,5" } } } }, "must be number"],
  [{ http, schema: { properties: { n: { type: "number", default: "a" } } } }, "must be number"],
  [{ http, schema: { required: ["id"] } }, "not one of the properties"],
  [{ http, schema: { $async: true } }, "asynchronous"],
  [{ http: { url: "http://{id}/x" }, schema }, "fixed host"],
  [{ http: { url: "http://localhost{id}" }, schema }, "fixed host"],
  [{ http: { url: "http://me:pw@localhost/" } }, "no password"],
  [{ http: { url: "http://localhost/{id}" }, schema }, "required or has a default"],
  [{ http: { ...http, body: { a: ["{di}"] } }, schema }, "{di} is not one of"],
  [{ http: { ...http, body: { a: { id: null } } }, schema }, "in quotes"],
  [{ http: { ...http, headers: { Host: "{id}" } }, schema }, "cannot be set"],
  [{ http, owner: { argument: "id" }, schema }, "must be a required argument"],
  [{ http, owner: {} }, "either argument or lookup"],
  [{ http, device: "base" }, "only a ROS action"],
  [{ ros: action }, "say what the action moves"],
  [{ ros: action, device: "base", risk: "none" }, 'cannot be "none"'],
  [{ ros: { service: "a", type: "std_msgs/msg/Bool" } }, "package/srv/Name"],
  [{ ros: { topic: "a", type: "a/msg/B", succeededIf: { ok: true } } }, "gets no answer"],
  [{ ros: { topic: "a", type: "a/msg/B", fields: ["ok"] } }, "gets no answer"],
  [{ http: { ...http, tokenHeader: "x-key" } }, "add tokenFile"],
  [{ ros: { topic: "cmd_vel", type: "geometry_msgs/msg/Twist" } }, "must pass the guard"],
])("a faulty declaration is refused when the config loads (%#)", (tool, cause) => {
  const { error } = ownToolSchema.safeParse({ description: "A tool", ...tool });
  expect(error?.issues.map(({ message }) => message).join("\n")).toContain(cause);
});
