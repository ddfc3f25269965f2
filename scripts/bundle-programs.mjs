// Node takes longer to find and link a program's thousand modules than to run them, and keeps a
// record of each in memory. So the programs that a gateway starts at once are bundled.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const PROGRAMS = ["cli/main", "motion/motion-main", "motion/brake-main", "motion/path-thread"];
/** These find their native code beside their own files. */
const NATIVE = ["better-sqlite3", "node-llama-cpp", "rclnodejs", "sharp", "sodium-native"];
/** These are CommonJS, and are loaded with `import()`. In a bundle they would lose their names. */
const LOADED_LATE = ["pngjs", "qrcode", "systeminformation"];
/** Libraries in CommonJS call `require`, which an ES module lacks. */
const REQUIRE =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** Replaces each program in `root`'s dist/ with its bundle. The other modules stay, for importers. */
export function bundlePrograms(root) {
  // One build each, or a program would be cut into pieces wherever it shares code with another.
  const inputs = PROGRAMS.flatMap((program) => {
    const { metafile } = buildSync({
      absWorkingDir: root,
      entryPoints: { [program]: `dist/${program}.js` },
      outdir: "dist",
      allowOverwrite: true,
      // As deep as config/paths.js, which finds the package's root from where it is.
      chunkNames: "chunks/[name]-[hash]",
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      external: [...NATIVE, ...LOADED_LATE],
      banner: { js: REQUIRE },
      // Node keeps the source in memory. Names stay, for stack traces.
      minifyWhitespace: true,
      lineLimit: 200,
      legalComments: "none",
      metafile: true,
      logLevel: "warning",
    });
    refuseLateCommonJs(metafile.inputs);
    return Object.keys(metafile.inputs).map((input) => join(root, input));
  });
  writeFileSync(join(root, "dist/chunks/licenses.txt"), licensesOf(inputs));
}

/** Such an import passes the type checker and the unit tests, and then gives undefined in a program. */
function refuseLateCommonJs(inputs) {
  for (const [importer, { imports }] of Object.entries(inputs)) {
    for (const { kind, path, original } of imports) {
      if (kind !== "dynamic-import" || inputs[path]?.format !== "cjs") continue;
      throw new Error(`${importer} loads ${original} with import(): add it to LOADED_LATE`);
    }
  }
}

/** The licence of each library that these files are from. */
export function licensesOf(files) {
  const folders = files.flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(folders)].map((folder) => {
    const read = (file) => readFileSync(join(folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
  });
  return notices.sort().join("\n\n");
}
