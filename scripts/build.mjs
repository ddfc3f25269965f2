// Builds dist/ afresh, so that nothing of a removed source file stays behind.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
