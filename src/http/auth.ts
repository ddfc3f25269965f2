import { parse } from "cookie";
import type { Request, RequestHandler, Response } from "express";
import { LOCAL_USER, type Operator } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";

export function operatorOf(response: Response): Operator {
  return response.locals.operator;
}

export function bearerToken(request: Request): string | undefined {
  return /^Bearer (\S+)$/i.exec(request.get("authorization") ?? "")?.[1];
}

/** On the control socket a token is optional: without one, the caller is the local user. */
export function authenticate({ store, operators }: Records, local: boolean): RequestHandler {
  return (request, response, next) => {
    store.noticeOutsideChanges();
    const origin = request.get("origin");
    if (origin && new URL(origin).host !== request.get("host")) {
      throw new Refusal("not_permitted", "the request comes from another site");
    }
    const token = bearerToken(request) ?? parse(request.get("cookie") ?? "").interlock;
    response.locals.operator = token ? operators.withToken(token) : local && LOCAL_USER;
    if (response.locals.operator) next();
    else
      response
        .status(401)
        .json({ code: "not_permitted", reason: "the token is not an operator's" });
  };
}
