import { expect, test, vi } from "vitest";
import { objectSchema } from "../../gateway/tool.js";
import { Toolbox } from "../../gateway/toolbox.js";
import type { Services } from "../services.js";
import type { McpTool } from "./mcp-tool.js";
import { McpTools } from "./tools.js";

test("a call is validated once, however many of its arguments are blank", () => {
  const toolbox = new Toolbox();
  const services = { gateway: { toolbox }, teamwork: { workflows: { definitions: new Map() } } };
  const tools = new McpTools(services as unknown as Services);
  const items = objectSchema({ bay: { type: "integer" }, note: { type: "string" } });
  const schema = objectSchema({ picks: { type: "array", items } });
  const tool: McpTool = { name: "pick", description: "", effect: "changes", schema };
  const validator = vi.spyOn(toolbox, "validator");
  const picks = Array(100).fill({ bay: null, note: "" });
  expect(tools.argumentsOf({ ...tool, isDeclared: true }, { picks })).toEqual({
    picks: Array(100).fill({ note: "" }),
  });
  expect(validator).toHaveBeenCalledOnce();
});
