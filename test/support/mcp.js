import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** The official SDK's client, as an assistant would set it up. It needs no test runner. */
export async function connectMcp(url, password) {
  const client = new Client({ name: "assistant", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${password}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return client;
}
