import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "better-sqlite3";
import { packagePath } from "../config/paths.js";

const FOLDER = packagePath("src/store/migrations");

/** Brings the database up to date. Its `user_version` counts the migrations that it has had. */
export function migrate(db: Database): void {
  const files = readdirSync(FOLDER).sort();
  const version = () => db.pragma("user_version", { simple: true }) as number;
  const found = version();
  if (found > files.length) {
    throw new Error(
      `${db.name} has format ${found}, and this Interlock reads up to ${files.length}. ` +
        "It is untouched: install the newer Interlock again, or restore a backup.",
    );
  }
  if (found === files.length) return;
  if (found > 0) {
    const copy = `${db.name}.format-${found}.${Date.now()}.bak`;
    // SQLite would create it world-readable.
    writeFileSync(copy, "", { flag: "wx", mode: 0o600 });
    db.prepare("VACUUM INTO ?").run(copy);
  }
  db.transaction(() => {
    // Read again under the lock: another process may have just migrated.
    for (const file of files.slice(version())) db.exec(readFileSync(join(FOLDER, file), "utf8"));
    db.pragma(`user_version = ${files.length}`);
  }).immediate();
}
