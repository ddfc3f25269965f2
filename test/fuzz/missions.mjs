// Fuzzes the mission language: npm run fuzz -- [SECONDS] [FIRST SEED]
// Each seed gives one valid program, which is also compared with Node, and one mangled one.
import { checkAgainstNode, checkAnyText, mangledProgram } from "../support/mission-checks.js";
import { randomProgram } from "../support/mission-programs.js";

const [seconds = 600, first = 1_000_000] = process.argv.slice(2).map(Number);
const counts = { programs: 0, comparedWithNode: 0, mangled: 0, mangledThatParsed: 0, faults: 0 };
const end = Date.now() + seconds * 1000;

async function attempt(seed, source, check) {
  try {
    await check(source);
  } catch (error) {
    counts.faults++;
    console.error(`--- seed ${seed}\n${source.slice(0, 4000)}\n${error.stack}`);
  }
}

for (let seed = first; Date.now() < end && counts.faults < 5; seed++) {
  counts.programs++;
  await attempt(seed, randomProgram(seed), async (source) => {
    if ((await checkAgainstNode(source, seed)) !== "limit_reached") counts.comparedWithNode++;
    await checkAnyText(source, seed);
  });
  counts.mangled++;
  await attempt(seed, mangledProgram(seed), async (source) => {
    if (await checkAnyText(source, seed)) counts.mangledThatParsed++;
  });
}
console.log(counts);
process.exitCode = counts.faults > 0 ? 1 : 0;
