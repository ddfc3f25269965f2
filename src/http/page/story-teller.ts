import { fieldsOf } from "../../missions/report-fields.js";
import { capitalised, nameOf, type Quote } from "../../protocol/quote.js";
import type { StoryEvent } from "../../protocol/story.js";
import { fieldAt } from "../../protocol/template.js";
import type { Message } from "../../router/message.js";
import { excerpt } from "../../teamwork/text.js";
import { readReply, verdictOf } from "../../teamwork/workflows/replies.js";
import type { Decision } from "../../teamwork/workflows/task.js";

const QUOTE_CHARACTERS = 2000;
const MOST_FIELDS = 50;

export type Telling = Omit<StoryEvent, "at">;

/** A text as it is, and anything else as a line for each field. */
function readable(value: unknown): string {
  if (typeof value === "string") return value;
  return fieldsOf(value ?? undefined)
    .slice(0, MOST_FIELDS + 1)
    .map(([path, inner], i) =>
      i === MOST_FIELDS
        ? "…"
        : `${path && `${excerpt(path, 200)}: `}${excerpt(inner, QUOTE_CHARACTERS)}`,
    )
    .join("\n");
}

function quoted(by: string, value: unknown): Quote[] {
  const text = readable(value);
  return text && text !== "{}" ? [{ by, text: excerpt(text, QUOTE_CHARACTERS) }] : [];
}

const verdictBy = (by: string, approved: boolean, reasons: string[]): Telling => ({
  text: `${nameOf(by)} ${approved ? "accepted" : "rejected"} it`,
  quotes: quoted(by, reasons.join("\n")),
  tone: approved ? "good" : "bad",
});

/** Puts the messages of one task into words. They must be given in order. */
export class StoryTeller {
  /** What the workflows have asked, by the id of the message. */
  private readonly asks = new Map<string, { stage: string; isReview: boolean }>();
  private readonly asked = new Set<string>();
  private readonly delivered = new Set<string>();
  private hasToldRejection = false;

  constructor(private readonly isService: (agent: string) => boolean) {}

  decision({ by, kind, text = "" }: Decision): Telling {
    if (kind === "answered") return { text: `${by} answered`, quotes: quoted(by, text) };
    this.hasToldRejection = kind === "rejected";
    return verdictBy(by, kind === "accepted", [text]);
  }

  message(message: Message): Telling[] {
    const { from, recipient, type, replyTo = "" } = message;
    if (from === "workflows" && type === "workflow.ask") return this.ask(message);
    if (this.isService(from)) return [fromHub(message)];
    const ask = recipient === "workflows" && type !== "human.ask" && this.asks.get(replyTo);
    return [ask ? this.answer(message, ask.stage, ask.isReview) : fromAgent(message)];
  }

  private ask({ id, recipient, body }: Message): Telling[] {
    const { stage, expects, instructions, feedback } = body as {
      stage: string;
      expects?: string;
      instructions?: string;
      feedback?: { by: string; reasons: string[] };
    };
    const told: Telling[] = [];
    // A task of an earlier version has an operator's rejection only here.
    if (feedback && !this.hasToldRejection)
      told.push(verdictBy(feedback.by, false, feedback.reasons));
    this.hasToldRejection = !!feedback;
    const isReview = expects === "verdict";
    const isAgain = this.asked.has(`${recipient} ${stage}`);
    this.asks.set(id, { stage, isReview });
    this.asked.add(`${recipient} ${stage}`);
    const what = isReview ? "to review it" : `for “${stage}”`;
    const text = `The workflow asked ${nameOf(recipient)} ${what}${isAgain ? " again" : ""}`;
    return [...told, { text, quotes: isAgain ? [] : quoted("workflows", instructions) }];
  }

  private answer(message: Message, stage: string, isReview: boolean): Telling {
    const { from, body, status } = message;
    const name = nameOf(from);
    if (status === "draft")
      return { text: `${name} is working on “${stage}”`, quotes: quoted(from, body) };
    const reply = readReply(message);
    if ("problem" in reply) {
      const quotes = quoted(from, fieldAt(body, "reason"));
      return { text: `${name} could not do “${stage}”`, quotes, tone: "bad" };
    }
    const verdict = isReview && verdictOf(reply.value);
    if (verdict) {
      this.hasToldRejection = !verdict.approved;
      return verdictBy(from, verdict.approved, verdict.reasons);
    }
    const isNew = this.delivered.has(`${from} ${stage}`);
    this.delivered.add(`${from} ${stage}`);
    const text = `${name} delivered ${isNew ? "a new " : ""}“${stage}”`;
    return { text, quotes: quoted(from, reply.value) };
  }
}

/** A type is the sender's own text too, so it stands in quotes. */
function fromAgent({ from, recipient, type, status, version = 1, body }: Message): Telling {
  const [name, to] = [nameOf(from), recipient === "*" ? "everyone" : nameOf(recipient)];
  const say = (text: string, value: unknown = body) => ({
    text: `${name} ${text}`,
    quotes: quoted(from, value),
  });
  if (status === "draft")
    return say(`sent ${to} a draft${version > 1 ? `, version ${version}` : ""}`);
  if (type === "human.ask") return say("asked its owner", fieldAt(body, "question"));
  if (type === "workflow.start" && recipient === "workflows") {
    const workflow = excerpt(fieldAt(body, "workflow"), 64);
    return say(`started the workflow ${JSON.stringify(workflow)}`, fieldAt(body, "input") ?? "");
  }
  if (type === "goal" || type === "tool.request") return say(`asked ${to}`, fieldAt(body, "text"));
  if (type === "tool.result" || type === "error") return say(`answered ${to}`);
  return say(type === "message" ? `wrote to ${to}` : `sent ${to} ${JSON.stringify(type)}`);
}

function fromHub({ from, recipient, type, body }: Message): Telling {
  const [name, to] = [nameOf(from), nameOf(recipient)];
  if (type === "human.answer") {
    const by = `${fieldAt(body, "by")}`;
    return { text: `${by} answered`, quotes: quoted(by, fieldAt(body, "answer")) };
  }
  if (type === "workflow.withdraw")
    return { text: `The workflow no longer waits for ${to}`, quotes: [] };
  const outcome = fieldAt(body, "outcome");
  if (typeof outcome !== "string")
    return { text: capitalised(`${name} told ${to}`), quotes: quoted(from, body) };
  const isEnd = type === "workflow.result";
  const how = outcome === "succeeded" || outcome === "failed" ? outcome : `was ${outcome}`;
  const text = isEnd ? `The workflow ${how}` : capitalised(`${name} told ${to} that it ${how}`);
  if (outcome !== "succeeded") {
    const by = fieldAt(body, "code") === "mission_failed" ? "the mission" : from;
    return { text, quotes: quoted(by, fieldAt(body, "reason")), tone: "bad" };
  }
  // A workflow's result is an agent's work, which the story has shown under that agent's name.
  const by = fieldAt(body, "mission") ? "the mission" : from;
  return { text, quotes: isEnd ? [] : quoted(by, fieldAt(body, "result")), tone: "good" };
}
