import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Calls a function of src/setup/ in a process of its own, since DDS reads its environment once. */
export async function survey(env, file, name, ...args) {
  const module = new URL(`../../../dist/setup/${file}.js`, import.meta.url);
  const script = `const [url, name, args] = process.argv.slice(1);
    const result = await (await import(url))[name](...JSON.parse(args));
    console.log(JSON.stringify(result));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "-e", script, module.href, name, JSON.stringify(args)],
    { env: { ...process.env, ...env } },
  );
  return JSON.parse(stdout);
}
