import { parse } from "cookie";
import express, { type Request, type RequestHandler, type Response, Router } from "express";
import * as z from "zod";
import { LoginLimiter } from "../bus/login-limiter.js";
import { Logins } from "../identity/logins.js";
import { LOCAL_USER, type Operator } from "../identity/operators.js";
import { hashSecret } from "../identity/secrets.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import type { Services } from "./services.js";

const secretSchema = z.string().trim().max(256);
const loginSchema = z.union(
  [z.strictObject({ token: secretSchema }), z.strictObject({ link: secretSchema })],
  "expected either token or link",
);

export class NotLoggedIn extends Refusal {
  constructor(reason: string) {
    super("not_permitted", reason);
  }
}

export interface Caller {
  operator: Operator;
  /** The same for every request of one browser or program. */
  id: string;
  /** For a response that stays open: whether the login or token still holds. */
  isCurrent(): boolean;
}

/** What the page is told of its own login. */
export type Login = Operator & { csrfToken: string };

export const callerOf = (response: Response): Caller => response.locals.caller;
export const operatorOf = (response: Response): Operator => callerOf(response).operator;

export function bearerToken(request: Request): string | undefined {
  return /^Bearer (\S+)$/i.exec(request.get("authorization") ?? "")?.[1];
}

const addressOf = (request: Request) => request.socket.remoteAddress ?? "control socket";

/** The CSRF token is derived from the login cookie, so another site cannot know it. */
const csrfTokenOf = (cookie: string) => hashSecret(`csrf ${cookie}`);

/**
 * Records a failed login and returns its refusal. Only failures are limited: secrets are too long
 * to guess, and a lock-out would let anyone on the network keep operators from the stop.
 */
function failureCounter({ records }: Services) {
  const limiter = new LoginLimiter(records, "http");
  return async (request: Request, reason: string): Promise<Refusal> => {
    const address = addressOf(request);
    if (await new Promise((refuse) => limiter.failed(address, refuse))) {
      return new Refusal("rate_limited", "too many failed logins from this address");
    }
    records.audit.record("login.failed", "unknown", { address });
    return new NotLoggedIn(reason);
  };
}

/** Names the caller of a request that has a Bearer token, and leaves any other to `otherwise`. */
function identify(
  { records: { store, operators } }: Services,
  fail: ReturnType<typeof failureCounter>,
  otherwise: (request: Request) => Caller,
): RequestHandler {
  const byToken = async (request: Request, token: string): Promise<Caller> => {
    const operator = operators.withToken(token);
    if (!operator) throw await fail(request, "the token is not an operator's");
    return { operator, id: operator.name, isCurrent: () => !!operators.withToken(token) };
  };
  return async (request, response, next) => {
    store.noticeOutsideChanges();
    // A header that cannot be read is a wrong token, not the lack of one.
    response.locals.caller = request.get("authorization")
      ? await byToken(request, bearerToken(request) ?? "")
      : otherwise(request);
    next();
  };
}

/** On the control socket a token is optional: without one, the caller is the local user. */
export function authenticateCommands(services: Services): RequestHandler {
  const local = { operator: LOCAL_USER, id: LOCAL_USER.name, isCurrent: () => true };
  const named = identify(services, failureCounter(services), () => local);
  return (request, response, next) => {
    // A stop needs no token here, so a stale one in the shell must not stand in its way.
    const isStop = request.originalUrl === "/api/stop";
    if (isStop && !services.records.operators.withToken(bearerToken(request) ?? "")) {
      delete request.headers.authorization;
    }
    return named(request, response, next);
  };
}

/** For programs alone, such as a metrics scraper. */
export function authenticateToken(services: Services): RequestHandler {
  return identify(services, failureCounter(services), () => {
    throw new NotLoggedIn("give an operator's token, as a Bearer token");
  });
}

/** Serves /login, and passes on only what comes with a Bearer token or from a logged-in page. */
export function authenticateWeb(services: Services): Router {
  const { records, config, folder } = services;
  const logins = new Logins(records, config.page.shiftHours * 60);
  const fail = failureCounter(services);
  // Cookies ignore ports, and one box can run several gateways.
  const cookieName = `interlock_${hashSecret(folder.root).slice(0, 8)}`;
  const cookieOf = (request: Request) => parse(request.get("cookie") ?? "")[cookieName] ?? "";

  const refuseOtherSites: RequestHandler = (request, _, next) => {
    const origin = request.get("origin");
    const own = [`${request.protocol}://${request.get("host")}`];
    if (config.page.url) own.push(new URL(config.page.url).origin);
    if (origin === undefined || own.includes(origin)) return next();
    throw new Refusal("not_permitted", "the request comes from another site");
  };

  const byCookie = (request: Request): Caller => {
    const cookie = cookieOf(request);
    const operator = logins.operatorOf(cookie);
    if (!operator) throw new NotLoggedIn("log in first");
    const id = csrfTokenOf(cookie);
    if (!["GET", "HEAD"].includes(request.method) && request.get("x-csrf-token") !== id) {
      throw new Refusal("not_permitted", "the request does not come from the page");
    }
    return { operator, id, isCurrent: () => !!logins.operatorOf(cookie) };
  };

  return Router()
    .use(refuseOtherSites)
    .post("/login", express.json({ limit: "1kb" }), async (request, response) => {
      const given = parseOrRefuse(loginSchema, request.body, "invalid_args");
      records.store.noticeOutsideChanges();
      const [by, operator] =
        "link" in given
          ? ["link", await logins.redeem(given.link)]
          : ["token", records.operators.withToken(given.token)];
      if (!operator) {
        const spent = "the link has been used or has expired";
        throw await fail(request, by === "link" ? spent : "the token is not an operator's");
      }
      // The browser's other tabs must notice, or their stop would go out with a stale CSRF token.
      const replaced = logins.operatorOf(cookieOf(request));
      if (replaced) logins.end(cookieOf(request), replaced);
      const cookie = logins.begin(operator, { by, address: addressOf(request) });
      response
        .cookie(cookieName, cookie, {
          httpOnly: true,
          // A link from another site still lands logged in: the page's own requests are same-site.
          sameSite: "strict",
          // A browser drops a Secure cookie that arrives over plain HTTP.
          secure: request.secure || request.get("origin")?.startsWith("https:"),
          maxAge: logins.minutes * 60_000,
          path: "/api",
        })
        .json({ ...operator, csrfToken: csrfTokenOf(cookie) });
    })
    .use(identify(services, fail, byCookie))
    .get("/login", (request, response) => {
      const csrfToken = csrfTokenOf(cookieOf(request));
      response.json({ ...operatorOf(response), csrfToken } satisfies Login);
    })
    .delete("/login", (request, response) => {
      logins.end(cookieOf(request), operatorOf(response));
      response.clearCookie(cookieName, { path: "/api" }).json({ loggedOut: true });
    });
}
