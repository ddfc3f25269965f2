import { expect, test, vi } from "vitest";
import { loadConfig, profileFile } from "../../config/load.js";
import { checkWebhookLinks, pageAddress } from "./address.js";

const box = vi.hoisted(() => ({ interfaces: {} as Record<string, string> }));

vi.mock("node:os", async (original) => ({
  ...(await original<object>()),
  networkInterfaces: () =>
    Object.fromEntries(
      Object.entries(box.interfaces).map(([name, address]) => [
        name,
        [{ family: "IPv4", address }],
      ]),
    ),
}));
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const routes = "Iface\tDestination\neth0\t0001A8C0\t00000000\t\nwlan0\t00000000\t0100000A\t\n";
  const readFileSync = (...args: Parameters<typeof fs.readFileSync>) =>
    args[0] === "/proc/net/route" ? routes : fs.readFileSync(...args);
  return { ...fs, readFileSync };
});

const HOOK = 'page.webhooks=[{"service":"slack","url":"https://slack.example/1"}]';
const ALL = "web.host=0.0.0.0";
const configWith = (...settings: string[]) => loadConfig(profileFile("sim"), settings);

test.for([
  [[], { wlan0: "10.0.0.7" }, "cannot open them: the page listens only on 127.0.0.1"],
  [["web.tls=true", 'tls.names=["robot.example"]'], {}, "listens only on 127.0.0.1"],
  [["page.url=http://localhost:8080"], {}, "cannot open them: localhost"],
  [["page.url=http://[::1]:8080"], {}, "cannot open them: [::1]"],
  [[ALL], {}, "cannot open them: 127.0.0.1"],
  [[ALL], { docker0: "172.17.0.1" }, "cannot open them: 172.17.0.1"],
  [[ALL], { eth0: "169.254.3.3" }, "cannot open them: 169.254.3.3"],
  [[ALL], { docker0: "172.17.0.1", eth0: "192.168.1.5" }, "they lead to 192.168.1.5"],
  [[ALL], { eth0: "192.168.1.5", wlan0: "10.0.0.7" }, "they lead to 10.0.0.7"],
  [["page.url=https://robot.example"], {}, "they lead to robot.example"],
] as const)("webhook links with %j on %j", ([settings, interfaces, detail]) => {
  box.interfaces = interfaces;
  const [finding] = checkWebhookLinks(configWith(HOOK, ...settings));
  expect(finding?.detail).toContain(detail);
  expect(!finding?.fix).toBe(detail.startsWith("they lead"));
});

test("with no webhook there is nothing to say", () => {
  expect(checkWebhookLinks(configWith())).toEqual([]);
});

test("a link has the address that the box got after the start", () => {
  const services = { config: configWith(ALL), urls: { mqtt: "", web: "https://127.0.0.1:4321" } };
  box.interfaces = { wlan0: "10.0.0.7" };
  expect(pageAddress(services)).toBe("https://10.0.0.7:4321");
});
