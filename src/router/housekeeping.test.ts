import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { startRouter } from "../../test/support/router.js";
import { gatewayFolder } from "../config/paths.js";
import { Housekeeping } from "./housekeeping.js";

test("a database that grows fast is pruned without waiting for the next round", async () => {
  const { router, records, listen, sendMany } = startRouter({ megabytes: 2 });
  const folder = gatewayFolder(mkdtempSync(`${tmpdir()}/interlock-`));
  const log = { error: vi.fn() };
  const config = { retention: { days: 30, megabytes: 2 } };
  const housekeeping = new Housekeeping({ router, config, folder, log });
  await housekeeping.start();
  onTestFinished(async () => {
    await housekeeping.stop();
    rmSync(folder.root, { recursive: true });
  });
  listen("bob");
  // The router's clock stands still, so no round is ever due by time.
  await sendMany(40, "ada", { to: "bob", body: "x".repeat(100_000) });
  router.mailboxes.clearAcknowledged();
  await expect.poll(() => records.store.usedBytes).toBeLessThan(2 * 1024 * 1024);
  expect(log.error).not.toHaveBeenCalled();
});
