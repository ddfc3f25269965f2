// A mission and a queued request on the page, on a phone.
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openPage } from "../support/browser.js";
import { TestGateway } from "../support/gateway.js";
import { describeWith } from "../support/needs.js";
import {
  button,
  cardWith,
  flawsOf,
  NEEDS_CHROMIUM,
  openTab,
  press,
  shows,
} from "../support/page.js";

const SOURCE = `// <b>a comment</b> ${"x".repeat(200)}
for (const angle of [0.1, -0.1]) turn({ angle });
return ask({ question: "Is <i>all</i> well?", choices: ["yes", "no"] });`;

describeWith(NEEDS_CHROMIUM, "the page", () => {
  let browser, gateway, page, ada;
  beforeAll(async () => {
    browser = await launchBrowser();
    gateway = await TestGateway.create({ settings: { "approvals.timeout": 600 } });
    await gateway.addTeam({ ada: {} });
    await gateway.start();
    ada = await gateway.connect("ada");
    page = await openPage(browser, gateway, { screen: "phone" });
  });
  afterAll(async () => {
    await browser.close();
    await gateway.dispose();
  });

  test("shows a mission's outline and limits, and follows it and the request behind it", async () => {
    const id = await ada.send({
      type: "tool.request",
      body: { mission: SOURCE, inputs: { a: 1 } },
    });
    const card = await cardWith(page, "Its limits");
    await shows(card, /For each .*Turn .*Is <i>all<\/i> well.*inputs = {"a":1}.*turn 2 times/s);
    expect(await card.innerText()).not.toContain("a comment");
    await press(card.getByText("Source", { exact: true }));
    await shows(card, "// <b>a comment</b>");
    expect(await flawsOf(page)).toEqual([]);
    await press(button(card, "Approve"));
    await shows(card, "Running line 3: Ask");
    await shows(page.locator("#bar"), /On a mission.*Running line 3 of a mission for ada/s);

    const behind = { mission: 'go_to({ place: "home" }); return { answer: {} };', queue: true };
    await gateway.api("/requests", behind);
    const second = await cardWith(page, 'Go to "home"');
    await press(button(second, "Approve"));
    await shows(second, /Queued, number 1: \w/);
    await openTab(page, "Drive");
    await shows(page.locator("#goals"), /A mission.*Queued, number 1.*Cancel/s);
    await openTab(page, "Inbox");

    await press(button(await cardWith(page, "Question"), "yes"));
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded", result: "yes" });
    for (const each of [card, second]) await shows(each, /\nDone$/);
    await openTab(page, "Drive");
    await shows(page.locator("#goals"), /A mission\s+Done/);
    expect(page.errors).toEqual([]);
  });
});
