import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { loadConfig, profileFile } from "../../dist/config/load.js";
import { TestGateway } from "../support/gateway.js";
import { startInProcess } from "../support/in-process.js";
import { example } from "../support/manual.js";
import { serve } from "../support/model.js";

const documented = () => parse(example("webhooks")).page;

/** Each webhook's address is moved to a local server, which answers with `respond`. */
async function start(page, respond = (response) => response.end('{"code":0}')) {
  const posts = [];
  const local = await serve(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await json(request) });
    respond(response, posts.length);
  });
  const webhooks = page.webhooks.map((hook, i) => ({
    ...hook,
    url: `${local}/${i}${new URL(hook.url ?? local).pathname}`,
  }));
  const hub = await startInProcess(undefined, { page: { ...page, webhooks } });
  const bodies = async (count) => {
    await expect.poll(() => posts).toHaveLength(count);
    return posts.toSorted((a, b) => a.path.localeCompare(b.path)).map(({ body }) => body);
  };
  return { ...hub, posts, bodies };
}

const SIMPLE = { service: "custom", template: { title: "{{title}}" } };

test("the documented webhooks each get their own shape, with a link to the card", async () => {
  const page = documented();
  const { ada, gateway, posts, bodies } = await start(page);
  await ada.request("turn", { angle: Math.PI / 2, speed: Math.PI / 4 });
  const [ntfy, slack, feishu, custom] = await bodies(4);
  const link = `${page.url}/#card=${gateway.approvals.list()[0].key}`;
  const [title, text] = ["sim: ada (ada-owner) asks", "Turn 90° left at 45°/s"];
  expect(ntfy).toEqual({ topic: "hall-robot", title, message: text, click: link });
  expect(posts.find(({ path }) => path === "/0").headers).toMatchObject({
    "content-type": "application/json",
    ...page.webhooks[0].headers,
  });
  expect(slack.blocks.map((block) => block.text.text)).toEqual([
    `${title}\n${text}`,
    `<${link}|Open in Interlock>`,
  ]);
  expect(feishu).toMatchObject({
    msg_type: "post",
    content: { post: { en_us: { title, content: [[{ text }], [{ href: link }]] } } },
  });
  expect(custom).toEqual({ subject: title, body: text, url: link });
});

test("an agent's question cannot add a field, a placeholder or a mention", async () => {
  const { ada, router, bodies } = await start(documented());
  const question = '", "url": "x" {{link}} $& <!channel>\n<at user_id="all">';
  await ada.send({ to: "workflows", type: "human.ask", body: { question } });
  const [ntfy, slack, feishu, custom] = await bodies(4);
  expect(ntfy.message).toBe(question.replace("\n", " "));
  expect(JSON.stringify([slack, feishu])).not.toMatch(/<!channel|<at/);
  expect(custom.body).toBe('", "url": "x" {{link}} $& ‹!channel› ‹at user_id="all"›');
  expect(custom.url.split("#card=")[1]).toBe(router.inbox.list()[0].id);
});

test("the start and doctor say so when a phone could not open the link", async () => {
  const webhooks = [{ ...SIMPLE, url: await serve((_, response) => response.end()) }];
  const gateway = await TestGateway.create({ settings: { "page.webhooks": webhooks } });
  onTestFinished(() => gateway.dispose());
  await gateway.start();
  const warning = "webhook links: a phone cannot open them";
  await expect.poll(() => gateway.logs).toContain(warning);
  expect((await gateway.cli(["doctor"])).stdout).toContain(`warn  ${warning}`);
});

test("a flood is summed up in one message", async () => {
  const { ada, clock, posts } = await start({ webhooks: [{ ...SIMPLE, perMinute: 60 }] });
  const { monotonic } = clock;
  const frozen = monotonic();
  clock.monotonic = () => frozen;
  for (let i = 0; i < 70; i++) {
    await ada.send({ to: "workflows", type: "human.ask", body: { question: `${i}?` } });
  }
  await expect.poll(() => posts).toHaveLength(60);
  clock.monotonic = monotonic;
  await expect.poll(() => posts.at(-1).body.title).toBe("70 items need a person");
  expect(posts).toHaveLength(61);
});

test.each([
  ["an error", (response) => response.writeHead(500).end()],
  ["a redirect", (response) => response.writeHead(307, { location: "/moved" }).end()],
  ["Feishu's code", (response) => response.end('{"code":19024}')],
])("after %s it tells again of what still waits", async (_, fail) => {
  const webhooks = [{ ...SIMPLE, service: "feishu", perMinute: 600 }];
  const { ada, bodies } = await start({ webhooks }, (response, count) =>
    count === 1 ? fail(response) : response.end("{}"),
  );
  await ada.request("turn", { angle: 1 });
  expect((await bodies(2))[1].title).toBe("1 item needs a person");
});

test.each([
  [{ service: "custom" }, "template"],
  [{ url: "https://me:secret@ntfy.example/a" }, "headers.authorization"],
  [{ headers: { authorization: "a\nb" } }, "one line"],
  [{ url: "https://ntfy.example/" }, "topic"],
])("a webhook with %j is refused on load", (fields, cause) => {
  const webhooks = [{ service: "ntfy", url: "https://ntfy.example/a", ...fields }];
  const settings = [`page.webhooks=${JSON.stringify(webhooks)}`];
  expect(() => loadConfig(profileFile("sim"), settings)).toThrow(cause);
});

test("a mission's notice has its limits and its outline, and shows where it is cut", async () => {
  const template = { text: "{{text}}" };
  const { ada, bodies } = await start({ webhooks: [{ service: "custom", template }] });
  const mission = `go_to({ place: "dock" });${"observe();".repeat(100)}`;
  await ada.send({ type: "tool.request", body: { mission } });
  const [{ text }] = await bodies(1);
  expect(text).toMatch(
    /^A mission\. Calls at most: .*May go to "dock".*Outline: Go to "dock"; .*…$/,
  );
});
