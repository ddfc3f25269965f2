// The page among several people, other sites and careless agents, in Chromium.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import qrcode from "qrcode";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  addressOf,
  launchBrowser,
  logIn,
  newPage,
  openPage,
  untilLive,
} from "../support/browser.js";
import { fillAuditLog, fillInbox } from "../support/crowd.js";
import { startTeam } from "../support/fixtures.js";
import { TestGateway } from "../support/gateway.js";
import { serve } from "../support/model.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  flawsOf,
  NEEDS_CHROMIUM,
  openTab,
  press,
  shows,
  startService,
} from "../support/page.js";

test("the page's scripts are at most 80 kB, each compressed alone", () => {
  const web = new URL("../../dist/web/", import.meta.url);
  const scripts = readdirSync(web, { recursive: true }).filter((name) => name.endsWith(".js"));
  const sizes = scripts.map((name) => gzipSync(readFileSync(new URL(name, web))).length);
  expect(scripts).toContain("main.js");
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(80_000);
});

describeWith(NEEDS_CHROMIUM, "the page", () => {
  let browser, gateway, service, ada, tokens;
  let payments = 0;
  const open = (who, screen) => openPage(browser, gateway, { token: tokens[who], screen });
  const isStopped = async () => (await gateway.api("/status")).body.stopped;

  beforeAll(async () => {
    service = await startService(() => ++payments);
    const tool = { description: "Pay", http: { url: service.url } };
    const schema = { properties: { note: { type: "string" } } };
    const tools = { tip: { ...tool, schema }, pay: { ...tool, risk: "critical" } };
    gateway = await TestGateway.create({ settings: { tools, "approvals.timeout": 600 } });
    await gateway.addTeam({ ada: { owner: "<i>ann</i>", tools: ["turn", "tip", "pay"] } });
    tokens = {
      olga: gateway.token,
      omar: await gateway.addOperator("omar"),
      vera: await gateway.addOperator("vera", "viewer"),
    };
    await gateway.start();
    ada = await gateway.connect("ada");
    browser = await launchBrowser();
  });
  afterEach(async () => {
    const errors = browser.contexts().flatMap((one) => one.pages().flatMap((p) => p.errors ?? []));
    for (const context of browser.contexts()) await context.close();
    for (const { id } of (await gateway.api("/approvals")).body) {
      await gateway.api(`/approvals/${id}/deny`, {});
    }
    await gateway.api("/release", {});
    expect(errors).toEqual([]);
  });
  afterAll(async () => {
    await browser?.close();
    service.close();
    await gateway.dispose();
  });

  test("Promise 3: a card says why no grant covers it, and why it was previewed again", async () => {
    const until = new Date(Date.now() + 600_000).toISOString();
    const grant = await gateway.api("/grants", { agent: "ada", tools: ["tip"], until });
    onTestFinished(() => gateway.api(`/grants/${grant.body.id}`, undefined, { method: "DELETE" }));
    const page = await open("olga", "phone");
    await ada.request("turn", { angle: 0.3 }, { sentAt: new Date().toISOString() });
    const why = "No grant covers it: ada's grant does not name the tool turn";
    await cardWith(page, why);
    const value = { kind: "keep_out", polygon: JSON.parse("[[8, 8], [9, 8], [9, 9]]") };
    await gateway.api("/site", { kind: "zones", name: "pit", value }, { method: "PUT" });
    await cardWith(page, 'Previewed again: the zone "pit" was changed.');
    expect((await gateway.cli(["approvals"])).stdout).toContain(why);
  });

  test.each(["Approve", "Deny"])(
    "Promise 3: when Approve races %s on one card, one decides and both see how",
    async (rival) => {
      const pages = [await open("olga", "desktop"), await open("omar", "phone")];
      const before = payments;
      const id = await ada.request("tip");
      const cards = await Promise.all(pages.map((page) => cardWith(page, "ada for")));
      // Both presses are made while the card waits, and leave together.
      const statuses = [];
      const held = [];
      for (const page of pages) {
        page.on(
          "response",
          (one) => one.url().includes("/approvals/") && statuses.push(one.status()),
        );
        await page.route("**/approvals/**", (route) => held.push(route));
      }
      await press(button(cards[0], "Approve"));
      await press(button(cards[1], rival));
      await expect.poll(() => held).toHaveLength(2);
      await Promise.all(held.reverse().map((route) => route.continue()));

      await expect.poll(() => statuses.toSorted()).toEqual([200, 404]);
      const approved = (await ada.final(id)).outcome === "succeeded";
      expect(payments - before).toBe(approved ? 1 : 0);
      for (const card of cards)
        await shows(card, approved ? /Approved by (olga|omar)\n/ : "omar denied it");
      const toasts = () => Promise.all(pages.map((page) => page.locator("#toast").innerText()));
      await expect.poll(async () => (await toasts()).filter(Boolean)).toHaveLength(1);
    },
  );

  test("a critical tool shows who has signed, and needs a second person", async () => {
    const [olga, omar] = [await open("olga", "desktop"), await open("omar", "phone")];
    const id = await ada.request("pay");
    const [hers, his] = [await cardWith(olga, "critical"), await cardWith(omar, "critical")];
    await press(button(hers, "Approve"));
    await shows(his, "Signed 1 of 2: olga");
    await press(button(hers, "Approve"));
    await shows(olga.locator("#toast"), /has signed already/);
    await press(button(his, "Approve"));
    expect((await ada.final(id)).outcome).toBe("succeeded");
    await shows(hers, "Approved by olga and omar");
  });

  test("a new item sounds once the sound is on, and a card is approved by keyboard alone", async () => {
    const page = await open("olga", "desktop");
    await page.evaluate(() => {
      const { start } = OscillatorNode.prototype;
      window.tones = 0;
      OscillatorNode.prototype.start = function (at) {
        window.tones++;
        start.call(this, at);
      };
    });
    const tones = () => page.evaluate(() => window.tones);
    const id = await ada.request("tip");
    const card = await cardWith(page, "ada for");
    expect(await tones()).toBe(0);
    await button(card, "Approve").click({ trial: true });
    const tabTo = async (name) => {
      for (let i = 0; i < 30; i++) {
        await page.keyboard.press("Tab");
        if ((await page.evaluate(() => document.activeElement.textContent)) === name) return;
      }
      throw new Error(`Tab never reaches ${name}`);
    };
    await tabTo("Approve");
    await page.keyboard.press("Enter");
    expect((await ada.final(id)).outcome).toBe("succeeded");
    await tabTo("Sound");
    await page.keyboard.press("Space");
    const sample = await tones();
    await ada.request("tip");
    await expect.poll(tones).toBeGreaterThan(sample);
    await page.getByRole("tab", { name: "Inbox" }).press("ArrowLeft");
    await shows(page.locator("[role=tab]:focus"), "Health");
  });

  test("an agent's markup is shown as text everywhere, and nothing is loaded from elsewhere", async () => {
    const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`;
    const awkward = `${markup}\u202Eevil${"W".repeat(600)}a${"\u0301".repeat(200)}`;
    const page = await newPage(browser, { screen: "phone" });
    const requested = [];
    page.on("request", (request) => requested.push(request.url()));
    await page.goto(addressOf(gateway));
    expect(await flawsOf(page)).toEqual([]);
    await logIn(page, tokens.olga);

    const steps = [{ tool: "tip", args: { note: awkward } }];
    await ada.send({ type: "tool.request", body: { steps, words: awkward } });
    const body = { question: awkward, choices: [markup] };
    const question = await ada.send({ to: "workflows", type: "human.ask", body });
    const place = "<b>dock</b>";
    const saved = { kind: "places", name: place, value: { x: 0, y: 1 } };
    await gateway.api("/site", saved, { method: "PUT" });

    const approval = await cardWith(page, "ada for <i>ann</i>");
    expect(await approval.locator("blockquote").innerText()).toBe(
      `${markup}\uFFFDevil${"W".repeat(600)}a\uFFFD`,
    );
    await shows(approval.locator("li"), "<img src=x");
    expect(await flawsOf(page)).toEqual([]);
    await press(button(await cardWith(page, "Question"), markup));
    expect((await ada.final(question)).answer).toBe(markup);
    await press(button(approval, "Whole task"));
    await press(page.locator("#story summary").first());
    await shows(page.locator("#story details[open] blockquote"), "<img src=x");
    for (const [tab, text] of Object.entries({
      Places: place,
      Team: "<i>ann</i>",
      History: "<i>ann</i>",
    })) {
      await openTab(page, tab);
      await shows(page.getByRole("tabpanel"), text);
    }
    await press(button(page, "Audit rows"));
    await shows(page.getByRole("tabpanel"), place);
    expect(await page.locator("main :is(script, i, b, img[src=x])").count()).toBe(0);
    expect(await page.title()).not.toBe("run");
    expect(requested.filter((url) => !url.startsWith(`${addressOf(gateway)}/`))).toEqual([]);
  });

  // On another port of the same host the browser does send the cookie.
  test.each(["other.test", "robot.test"])(
    "a page at %s can neither act, read nor frame",
    async (host) => {
      const page = await open("olga", "desktop");
      const approval = await ada.approvalOf(await ada.request("tip"));
      await gateway.api("/stop", {});
      const api = `${addressOf(gateway)}/api`;
      const site = await serve((_, response) => {
        response.setHeader("content-type", "text/html");
        response.end(`<iframe src="${addressOf(gateway)}"></iframe>
        <form method="post" action="${api}/approvals/${approval}/approve"><button>Go</button></form>`);
      });
      await page.goto(site.replace("127.0.0.1", host));
      expect(await page.frames()[1].locator("#stop").count()).toBe(0);
      const read = await page.evaluate(async (api) => {
        const credentials = "include";
        await fetch(`${api}/release`, { method: "POST", mode: "no-cors", credentials }).catch(
          () => {},
        );
        return fetch(`${api}/login`, { credentials }).then(
          () => "read",
          () => "refused",
        );
      }, api);
      expect(read).toBe("refused");
      await button(page, "Go").click();
      await shows(page.locator("body"), "the request comes from another site");
      expect(await isStopped()).toBe(true);
      expect((await gateway.api("/approvals")).body).toMatchObject([{ id: approval, signed: [] }]);
    },
  );

  test("a viewer can only look and stop, and only an admin is offered places and zones", async () => {
    await ada.request("tip");
    const viewer = await open("vera", "phone");
    await cardWith(viewer, "ada for");
    await openTab(viewer, "Drive");
    expect(await button(viewer, "Jog forward").isDisabled()).toBe(true);
    const operator = await open("omar", "desktop");
    await button(operator, "Approve").click({ trial: true });
    await openTab(operator, "Places");
    await button(operator, "Go to dock").waitFor();
    expect(await button(operator, "New zone").count()).toBe(0);
    await openTab(viewer, "Inbox");
    expect(await button(viewer, "Approve").isDisabled()).toBe(true);

    await press(button(viewer, "Stop"));
    await shows(viewer.locator("#why"), "stopped by vera");
    await button(operator, "Release…").waitFor();
    expect(await button(viewer, "Release…").count()).toBe(0);
  });

  test("the QR code's link logs one phone in, until its operator is revoked", async () => {
    await gateway.addOperator("pia");
    const { stdout } = await gateway.cli(["operator", "link", "pia"]);
    const [link] = /http\S+/.exec(stdout);
    expect(stdout).toContain(await qrcode.toString(link, { type: "terminal", small: true }));
    const [phone, late] = [await newPage(browser, { screen: "phone" }), await newPage(browser)];
    await phone.goto(link);
    await untilLive(phone);
    expect(phone.url()).toBe(`${gateway.web}/`);
    await openTab(phone, "Health");
    await shows(phone.locator("#me"), "Logged in as pia (operator)");
    await late.goto(link);
    await shows(late.getByRole("alert"), "The link has been used or has expired.");

    await gateway.json(["operator", "revoke", "pia"]);
    await shows(phone.locator("#login-problem"), "You are logged out.");
  });

  test("a webhook's link leads through the login to its card, and logging out ends the login", async () => {
    for (const note of ["a", "b", "c", "wanted"])
      await ada.approvalOf(await ada.request("tip", { note }));
    const { key } = (await gateway.api("/approvals")).body.at(-1);
    const page = await newPage(browser, { screen: "phone" });
    await page.goto(`${addressOf(gateway)}/#card=${key}`);
    await page.getByLabel("Token").fill("wrong");
    await press(button(page, "Log in"));
    await shows(page.getByRole("alert"), "The token is not an operator's.");
    await logIn(page, tokens.omar);
    await shows(page.locator(".card:focus"), "wanted");
    expect((await page.locator(".card:focus").boundingBox()).y).toBeLessThan(600);

    await openTab(page, "Health");
    await Promise.all([page.waitForEvent("load"), press(button(page, "Log out"))]);
    await page.getByLabel("Token").waitFor();
    expect(await page.locator(".card").count()).toBe(0);
  });

  test("Promise 6: stop works in an older tab after a new login, and with many tabs open", async () => {
    const first = await open("olga", "desktop");
    const newTab = async (path) => {
      const tab = await first.context().newPage();
      await tab.goto(addressOf(gateway) + path);
      await untilLive(tab);
      return tab;
    };
    await newTab(`/${new URL((await gateway.json(["operator", "link", "omar"])).link).hash}`);
    await press(button(first, "Stop"));
    await shows(first.locator("#why"), "stopped by omar");
    await gateway.api("/release", {});

    let last;
    for (let i = 0; i < 5; i++) last = await newTab("/");
    await shows(first.locator("#alarm"), "too many tabs");
    await press(button(last, "Stop"));
    await expect.poll(isStopped).toBe(true);
    await press(first.locator("#alarm"));
    await shows(first.locator("#state"), "Stopped");
  });

  test("over TLS, on a box that is short of disk, it says why the robot will not move", async () => {
    const settings = { "web.tls": true, "health.minFreeMegabytes": 1e12 };
    const { gateway: full } = await startTeam(undefined, { settings });
    const page = await openPage(browser, full, { screen: "phone", ignoreHTTPSErrors: true });
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
    await shows(page.locator("#state"), "Cannot move");
    await shows(page.locator("#why"), /disk/);
    await openTab(page, "Health 1");
    await shows(page.locator("#box li", { hasText: "disk" }), "fault");
    expect(await flawsOf(page)).toEqual([]);
  });

  test("with 100,000 audit rows and 100 items it holds one page of rows, and all still works", async () => {
    const busy = await TestGateway.create({ settings: { "approvals.timeout": 600 } });
    onTestFinished(() => busy.dispose());
    await busy.addTeam({ ada: {} });
    fillAuditLog(busy, 100_000);
    await busy.start();
    const agent = await busy.connect("ada");
    const requests = await fillInbox(agent, 100);
    const page = await openPage(browser, busy, { screen: "phone" });
    await expect.poll(() => page.title()).toMatch(/^\(100\) /);
    await press(page.locator(".card").last().getByText("Deny"));
    expect((await agent.final(requests.at(-1))).code).toBe("denied");

    await openTab(page, "History");
    await press(button(page, "Audit rows"));
    const range = page.locator("#audit-range");
    await shows(range, /^#100\d{3} to/);
    const newest = await range.innerText();
    await press(button(page, "Older"));
    await shows(range, `#${newest.split("#").at(-1) - 1} to`);
    expect(await page.locator("#audit-rows li").count()).toBe(50);
    await press(button(page, "Newer"));
    await shows(range, newest.slice(0, 5));
    await page.getByLabel("Agent or operator").fill("needle");
    await press(button(page, "Filter"));
    await shows(range, /^#(\d\d?) to #\1$/);
  });
});
