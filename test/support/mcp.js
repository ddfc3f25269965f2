import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** The official SDK's client, as an assistant would set it up. It needs no test runner. */
export async function connectMcp(url, password) {
  const client = new Client({ name: "assistant", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${password}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}

/** Invites an agent to a LocalRobot. Its client's `call` resolves with a tool's structured answer. */
export async function assistantOf(robot, agent, role, query = "") {
  const { direct } = robot.invite(agent, role);
  const client = await connectMcp(direct.mcp + query, direct.password);
  robot.clients.push(client);
  const call = async (name, args, options) =>
    (await client.callTool({ name, arguments: args }, undefined, options)).structuredContent;
  return Object.assign(client, { call, direct });
}
