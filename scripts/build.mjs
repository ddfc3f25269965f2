// Builds dist/ afresh, so that nothing of a removed source file stays behind.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

console.error("Building.");
rmSync("dist", { recursive: true, force: true });
execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);

// The page. `npm run check` checks its types.
buildSync({
  entryPoints: ["web/main.tsx", "web/index.html", "web/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  logLevel: "warning",
});
const notices = ["preact", "@preact/signals", "@preact/signals-core"].map(
  (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`,
);
writeFileSync("dist/web/licenses.txt", notices.join("\n"));
