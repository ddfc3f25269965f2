import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { OLGA, startInProcess } from "../support/in-process.js";

test("a page gets a full inbox in pieces, and then only what changes", async () => {
  const { router, records, urls } = await startInProcess();
  const item = { kind: "question", from: "ada", session: "ops", task: "t", choices: [] };
  const add = (title) => router.write((tx) => router.inbox.add(tx, { ...item, title })).id;
  const ids = Array.from({ length: 250 }, (_, i) => add(`${i}`));
  const headers = { authorization: `Bearer ${records.operators.rotate(OLGA.name, "test")}` };
  // A page that connects before the commit hears of the items again after it.
  await records.store.committed();
  const { body } = await fetch(`${urls.web}/api/events`, { headers });
  const stream = Readable.fromWeb(body);
  const lines = createInterface(stream);
  onTestFinished(() => void stream.destroy());
  const news = [];
  lines.on(
    "line",
    (line) => line.startsWith('data: ["waiting"') && news.push(JSON.parse(line.slice(6))[1]),
  );
  const nextNews = async () => {
    while (news.length === 0) await once(lines, "line");
    return news.shift();
  };

  const pieces = [await nextNews(), await nextNews(), await nextNews()];
  expect(pieces[0].keys).toEqual(ids);
  expect(pieces.flatMap(({ changed }) => changed.map(({ key }) => key))).toEqual(ids);

  await records.store.committed();
  const unsealed = vi.spyOn(records.vault, "open");
  const added = add("new");
  router.write((tx) => router.inbox.remove(tx, ids[0]));
  expect(await nextNews()).toEqual({
    changed: [expect.objectContaining({ key: added, title: "new" })],
    gone: [ids[0]],
  });
  expect(unsealed).toHaveBeenCalledTimes(1);
  const listed = await (await fetch(`${urls.web}/api/inbox`, { headers })).json();
  expect(listed.map(({ id }) => id)).toEqual([...ids.slice(1), added]);
});
