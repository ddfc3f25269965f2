// Finds the pages of the manual and their fenced examples. CONTRIBUTING.md says how each kind is run.
import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../dist/config/paths.js";

const FENCED = /^( *)```(.*)\n((?:.*\n)*?)\1```$/gm;

export const read = (path) => readFileSync(packagePath(path), "utf8");

/** Paths from the project's root. */
export const filesIn = (folder, pattern) =>
  readdirSync(packagePath(folder), { recursive: true })
    .filter((file) => pattern.test(file) && !file.includes("node_modules"))
    .map((file) => `${folder}/${file}`)
    .sort();

export const PAGES = ["README.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)];

export const proseOf = (page) => read(page).replace(FENCED, "");

/** An opening line of "```js file=a.js" gives `{ language: "js", file: "a.js" }`. */
function blocksOf(page) {
  const text = read(page);
  return [...text.matchAll(FENCED)].map(({ 2: info, 3: code, index }) => {
    const [language, ...tags] = info.split(" ");
    const entries = tags.map((tag) => tag.split("=")).map(([key, value = true]) => [key, value]);
    const at = `${page}:${text.slice(0, index).split("\n").length}`;
    return { ...Object.fromEntries(entries), page, at, language, code };
  });
}

export const BLOCKS = PAGES.flatMap(blocksOf);

/** The text of the block that is tagged with this name, for a test that runs it. */
export function example(name) {
  const found = BLOCKS.filter((block) => block.name === name);
  if (found.length !== 1) throw new Error(`the manual has ${found.length} examples named ${name}`);
  return found[0].code;
}

export const isConfig = ({ language, file = "interlock.yaml" }) =>
  language === "yaml" && file === "interlock.yaml";

export const isMission = ({ language, file }) => language === "js" && /\.js$/.test(file);

/** npm's commands install the project again, or run the suite or the benchmarks. */
export const isParsedOnly = (block) =>
  block.language === "sh" && (block["parse-only"] || /^(npm .*\n)+$/.test(block.code));

export const isScript = (block) => block.language === "sh" && !block.name && !isParsedOnly(block);
