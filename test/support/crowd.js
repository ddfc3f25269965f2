import { gatewayFolder } from "../../dist/config/paths.js";
import { openRecords } from "../../dist/identity/records.js";

/** Before the gateway starts. Only the oldest of the rows is by "needle". */
export function fillAuditLog(gateway, rows) {
  const { store, audit } = openRecords(gatewayFolder(gateway.dir));
  store.write(() => {
    for (let i = 0; i < rows; i++) {
      const actor = i === 0 ? "needle" : `agent-${i % 20}`;
      audit.record(
        "tool.checked",
        actor,
        { request: `r-${i}`, tools: ["observe"] },
        `${actor}/${i}`,
      );
    }
  });
  store.close();
}

/** Leaves `count` cards waiting, each with a path. Resolves with the ids of their requests. */
export async function fillInbox(agent, count) {
  const requests = [];
  for (let i = 0; i < count; i++) {
    requests.push(await agent.request("drive", { distance: 0.5 + i / 100 }));
    await agent.approvalOf(requests.at(-1));
  }
  return requests;
}
