import { Refusal } from "../../protocol/problem.js";

/** A server names what it objects to first, and may quote the whole prompt after that. */
const COMPLAINT_LENGTH = 500;

/** A server's answer that it will not take a request as it is. */
export class Rejection extends Refusal {
  /** The server's own words. They may quote the prompt, so they are matched and never shown. */
  readonly #complaint: string;

  constructor(server: string, status: number, body: string) {
    const complaint = body.slice(0, COMPLAINT_LENGTH);
    super("model_unavailable", `${server} answered HTTP ${status}${causeOf(status, complaint)}`);
    this.#complaint = complaint;
  }

  get complaint(): string {
    return this.#complaint;
  }
}

function causeOf(status: number, complaint: string): string {
  if (/context.(length|size|window)/i.test(complaint)) return ": the prompt exceeds its context";
  const parameter = /"param":\s*"([\w.]{1,40})"/.exec(complaint)?.[1];
  if (parameter) return `: it refuses the parameter ${parameter}`;
  if (status === 401 || status === 403) return ": check apiKeyFile";
  return status === 404 ? ": check the url, and the name of the model" : "";
}
