// Brings node_modules/ up to date, with only those of the model's binaries that this machine can use.
import { gpuInterfaces } from "./install/model-binaries.mjs";
import { addGpuBinaries, installModules } from "./install/modules.mjs";

const interfaces = gpuInterfaces();
await installModules(interfaces).catch((error) => {
  console.error(error.message);
  console.error(
    "The install failed. It needs the npm registry, Python 3, make and a C++ compiler.",
  );
  process.exit(1);
});
// The GPU may be newer than the install. All else works without it, so an offline machine goes on.
await addGpuBinaries(interfaces).catch((error) => {
  console.error(`${error.message}\nThey could not be added, so the model will run on the CPU.`);
});
