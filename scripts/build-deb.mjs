// Builds a .deb of this checkout for the architecture, Debian release and sourced ROS 2 that it runs
// on. The package holds this Node and the modules as they are built here, so it installs offline.
//
//   npm run deb -- [--out FOLDER] [--cpu-only] [--compress xz|zstd|gzip|none]
import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chooseBinaries } from "./install/model-binaries.mjs";
import { addGpuBinaries } from "./install/modules.mjs";

const { values: options } = parseArgs({
  options: {
    out: { type: "string", default: "." },
    "cpu-only": { type: "boolean", default: false },
    compress: { type: "string", default: "xz" },
  },
});
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

const manifest = readJson("package.json");
const distro = process.env.AMENT_PREFIX_PATH && process.env.ROS_DISTRO;
const version = `${manifest.version.replace("-", "~")}+${distro || "noros"}`;
const architecture = run("dpkg", "--print-architecture");
// The package is for another machine, whose GPU is unknown.
const interfaces = options["cpu-only"] ? [] : ["cuda", "vulkan"];
const root = mkdtempSync(join(tmpdir(), "interlock-deb-"));
const PACKAGE = "usr/lib/interlock";

/** Makes the folders on the way, and returns where `path` is while the package is put together. */
function place(path) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  return join(root, path);
}

function copy(from, to, filter) {
  cpSync(from, place(to), { recursive: true, dereference: true, filter });
}

function addProgram() {
  for (const name of ["package.json", "LICENSE", ...manifest.files].filter(existsSync)) {
    copy(name, `${PACKAGE}/${name}`);
  }
  const node = realpathSync(process.execPath);
  copy(node, `${PACKAGE}/bin/node`);
  const licences = [join(node, "../../LICENSE"), "/usr/share/doc/nodejs/copyright"];
  copy(licences.find(existsSync), `${PACKAGE}/bin/node.LICENSE`);
}

function addModules() {
  const lock = readJson("package-lock.json");
  const unused = [
    ...Object.keys(lock.packages).filter((path) => lock.packages[path].dev),
    ...chooseBinaries(lock, process.arch, interfaces).unused.map((name) => `node_modules/${name}`),
  ];
  if (!distro) unused.push("node_modules/rclnodejs");
  const leftByBuilding = /^node_modules\/\.|\/\.bin$|\/obj(\.target)?$|better-sqlite3\/deps$|\.a$/;
  const notRun = /\.(d\.[cm]?ts|[cm]?[jt]s\.map)$|node-llama-cpp\/llama\/gitRelease\.bundle$/;
  copy(
    "node_modules",
    `${PACKAGE}/node_modules`,
    (path) => !unused.includes(path) && !leftByBuilding.test(path) && !notRun.test(path),
  );
}

/** rclnodejs is dropped, and its messages are left out, without an error when either build fails. */
function requireRosBindings() {
  const script = 'require("rclnodejs").require("geometry_msgs/msg/Twist").type(); process.exit()';
  try {
    execFileSync(process.execPath, ["--eval", script], { cwd: join(root, PACKAGE), stdio: "pipe" });
  } catch (cause) {
    throw new Error(`rclnodejs is not built for ${distro}: run "npm ci" in this shell`, { cause });
  }
}

/** So that `ros2 launch interlock_gateway …` finds it. */
function addAmentPackage() {
  const prefix = `opt/ros/${distro}`;
  writeFileSync(place(`${prefix}/share/ament_index/resource_index/packages/interlock_gateway`), "");
  symlinkSync(`/${PACKAGE}`, place(`${prefix}/share/interlock_gateway`));
  symlinkSync("/usr/bin/interlock", place(`${prefix}/lib/interlock_gateway/interlock`));
}

function addDebianFiles() {
  copy("scripts/debian/interlock", "usr/bin/interlock");
  for (const unit of readdirSync("systemd").filter((name) => name.endsWith(".service"))) {
    copy(`systemd/${unit}`, `lib/systemd/system/${unit}`);
  }
  for (const name of ["postinst", "prerm", "postrm"]) {
    copy(`scripts/debian/${name}`, `DEBIAN/${name}`);
  }
  // What was compiled here needs a C library at least as new as this one.
  const glibc = process.report.getReport().header.glibcVersionRuntime;
  const fields = {
    Package: "interlock",
    Version: version,
    Architecture: architecture,
    Maintainer: "The Interlock project",
    Section: "misc",
    Priority: "optional",
    "Installed-Size": Number.parseInt(run("du", "-sk", root), 10),
    Depends: `libc6 (>= ${glibc}), libstdc++6, passwd`,
    Suggests: distro ? `sudo, ros-${distro}-ros-base` : "sudo",
    Description: manifest.description,
  };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\n`);
  writeFileSync(place("DEBIAN/control"), lines.join(""));
}

try {
  await addGpuBinaries(interfaces);
  addProgram();
  addModules();
  if (distro) {
    requireRosBindings();
    addAmentPackage();
  } else console.error("No ROS 2 is sourced, so this package drives the simulator only.");
  addDebianFiles();
  run("chmod", "-R", "u=rwX,go=rX", root);
  const file = resolve(options.out, `interlock_${version}_${architecture}.deb`);
  mkdirSync(dirname(file), { recursive: true });
  run("dpkg-deb", "--root-owner-group", `-Z${options.compress}`, "--build", root, file);
  console.log(file);
} finally {
  rmSync(root, { recursive: true, force: true });
}
