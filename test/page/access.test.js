// Who may call the page's API, over HTTP.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addLoginLink } from "../../dist/identity/logins.js";
import { startInProcess } from "../support/in-process.js";

const MINUTE = 60_000;

async function start(team) {
  const hub = await startInProcess(team);
  const call = (method, path, headers, body) =>
    fetch(`${hub.urls.web}/api${path}`, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  const tokens = {};
  for (const role of ["viewer", "operator", "admin"]) {
    tokens[role] = hub.records.operators.add({ name: role, role }, "test");
  }
  /** Resolves with the headers that the page would send from then on. */
  async function logIn(credentials) {
    const response = await call("POST", "/login", {}, credentials);
    const cookie = response.headers.get("set-cookie")?.split(";")[0];
    return cookie && { cookie, "x-csrf-token": (await response.json()).csrfToken };
  }
  const statusOf = async (...request) => (await call(...request)).status;
  function skip(milliseconds) {
    const { monotonic } = hub.clock;
    hub.clock.monotonic = () => monotonic() + milliseconds;
  }
  return { ...hub, call, statusOf, tokens, logIn, skip };
}

const READS = [
  "status",
  "setup",
  "events",
  "map",
  "approvals",
  "inbox",
  "grants",
  "audit",
  "bookings",
  "tasks",
  "conversations",
  "story?task=a",
  "history",
  "finals/r1",
  "site/uses?kind=zones&name=a",
];

/** The least role, the request, and a body that is well formed. */
const CHANGES = [
  ["operator", "POST /approvals/a/approve"],
  ["operator", "POST /approvals/a/deny"],
  ["operator", "POST /inbox/a", { text: "yes" }],
  ["operator", "POST /requests", { steps: [{ tool: "observe" }] }],
  ["operator", "POST /goals", { steps: [{ tool: "observe" }] }],
  ["operator", "DELETE /requests/a"],
  ["operator", "DELETE /jog/a"],
  ["operator", "PUT /jog/a", { direction: "left" }],
  ["operator", "POST /obstacles", { x: 1, y: 1, radius: 0.1 }],
  ["operator", "POST /grants", { agent: "ada", tools: ["turn"], until: "2001-01-01T00:00:00Z" }],
  ["operator", "DELETE /grants/a"],
  ["operator", "DELETE /bookings/a"],
  ["operator", "POST /tasks/1/cancel"],
  ["admin", "PUT /site", { kind: "places", name: "a", value: null }],
  ["admin", "PUT /site", { kind: "places", name: "b", value: { x: 1, y: 1 }, was: null }],
  ["operator", "GET /cameras/none"],
  ["viewer", "POST /stop"],
  ["operator", "POST /release"],
];

test("nothing is read without a login, and each change needs its role", async () => {
  const { call, statusOf, tokens, logIn } = await start();
  const roles = Object.keys(tokens);
  const logins = await Promise.all(roles.map((role) => logIn({ token: tokens[role] })));
  for (const path of READS) {
    const statuses = [
      await statusOf("GET", `/${path}`),
      await statusOf("GET", `/${path}`, logins[0]),
    ];
    expect(statuses, path).toEqual([401, 200]);
  }
  for (const [least, request, body] of CHANGES) {
    const [method, path] = request.split(" ");
    expect(await statusOf(method, path, {}, body), request).toBe(401);
    const allowed = [];
    for (const login of logins) {
      const answer = await (await call(method, path, login, body)).text();
      allowed.push(!answer.includes(`needs the ${least} role`));
    }
    expect(allowed, request).toEqual(roles.map((_, rank) => rank >= roles.indexOf(least)));
  }
});

test("a cookie changes nothing without the page's own token, or from another origin", async () => {
  const { statusOf, tokens, logIn, urls } = await start();
  const [own, other] = [
    await logIn({ token: tokens.admin }),
    await logIn({ token: tokens.viewer }),
  ];
  const forged = [
    { cookie: own.cookie },
    { ...other, cookie: own.cookie },
    { ...own, origin: "null" },
    { ...own, origin: `${urls.web}0` },
  ];
  for (const headers of forged) expect(await statusOf("POST", "/release", headers)).toBe(403);
  expect(await statusOf("POST", "/release", { ...own, origin: urls.web })).toBe(200);
});

test("a malformed body or query is refused, and never a fault of the gateway", async () => {
  const { statusOf, tokens } = await start();
  const headers = { authorization: `Bearer ${tokens.admin}` };
  const routes = CHANGES.filter(([, , body]) => body);
  const value = fc.jsonValue({ maxDepth: 2 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...routes), fc.nat(), value, async (route, field, junk) => {
      const [, request, body] = route;
      const keys = Object.keys(body);
      const broken = { ...body, [keys[field % keys.length]]: junk };
      expect(await statusOf(...request.split(" "), headers, broken)).toBeLessThan(500);
    }),
    { seed: 7, numRuns: 200 },
  );
  for (const query of ["audit?before=x", "audit?agent=a&agent=b", "audit?before=1e99", "story"]) {
    expect(await statusOf("GET", `/${query}`, headers), query).toBe(400);
  }
  expect(await statusOf("POST", "/requests", headers, { text: "x".repeat(2e6) })).toBe(413);
});

test("Promise 9: a task's story shows no note and no preference", async () => {
  const { call, tokens, ada } = await start();
  const [from, end, secret] = [1, 2, 3].map((hours) =>
    new Date(Date.now() + hours * 60 * MINUTE).toISOString(),
  );
  const preferences = { within: [{ start: from, end: secret }] };
  const messages = [
    ["context", "note.put", { key: "k", value: secret }],
    ["context", "note.get", {}],
    ["negotiation", "negotiation.preferences", { subject: "s", never: [secret] }],
    ["bookings", "booking.request", { start: from, end, preferences }],
  ];
  for (const [to, type, body] of messages) {
    const id = await ada.send({ to, type, body });
    expect((await ada.final(id)).outcome).toBe("succeeded");
    const response = await call("GET", `/story?task=ada/${id}`, {
      authorization: `Bearer ${tokens.admin}`,
    });
    const shown = await response.json();
    expect(shown).toHaveLength(2);
    expect(JSON.stringify(shown), type).not.toContain(secret);
  }
});

describe("a login", () => {
  test("that keeps failing is limited and recorded, and keeps no operator out", async () => {
    const { statusOf, tokens, logIn, audited } = await start();
    const guesses = Array.from({ length: 40 }, (_, i) =>
      i % 2
        ? statusOf("POST", "/login", {}, { token: `guess-${i}` })
        : statusOf("GET", "/status", { authorization: `Bearer guess-${i}` }),
    );
    await Promise.any(guesses);
    expect(await statusOf("POST", "/stop", await logIn({ token: tokens.viewer }))).toBe(200);
    const statuses = await Promise.all(guesses);
    expect(new Set(statuses)).toEqual(new Set([401, 429]));
    expect(audited("login.failed")).toHaveLength(statuses.filter((one) => one === 401).length);
    expect(audited("login.limited")).not.toEqual([]);
    expect(JSON.stringify(audited("login.failed"))).not.toContain("guess");
  });

  test("ends with its shift, its token or a logout, and a link after ten minutes", async () => {
    const { statusOf, tokens, logIn, skip, records } = await start();
    const logins = await Promise.all(Object.values(tokens).map((token) => logIn({ token })));
    const statuses = () => Promise.all(logins.map((login) => statusOf("GET", "/login", login)));
    const [early, late] = [1, 2].map(() => addLoginLink(records, "admin", "test").split("=")[1]);
    records.operators.rotate("viewer", "test");
    await statusOf("DELETE", "/login", logins[1]);
    skip(9 * MINUTE);
    expect(await logIn({ link: early })).toBeDefined();
    skip(MINUTE);
    expect(await logIn({ link: late })).toBeUndefined();
    skip(700 * MINUTE);
    expect(await statuses()).toEqual([401, 401, 200]);
    skip(10 * MINUTE);
    expect(await statuses()).toEqual([401, 401, 401]);
  });
});
