// Builds dist/ afresh, so that nothing of a removed source file stays behind.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { bundlePrograms, licensesOf } from "./bundle-programs.mjs";

console.error("Building.");
rmSync("dist", { recursive: true, force: true });
execFileSync("node_modules/.bin/tsc", { stdio: "inherit" });
bundlePrograms(process.cwd());
chmodSync("dist/cli/main.js", 0o755);

// The page. `npm run check` checks its types.
const { metafile } = buildSync({
  entryPoints: ["web/main.tsx", "web/index.html", "web/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  metafile: true,
  logLevel: "warning",
});
writeFileSync("dist/web/licenses.txt", licensesOf(Object.keys(metafile.inputs)));
