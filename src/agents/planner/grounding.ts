import {
  CHORE,
  COURTESY,
  DOUBTS,
  type Doubt,
  INVERSION,
  OTHER_PLACE,
  THING,
  TURNING,
} from "./cues.js";
import { type Clause, isFiller, isOrigin, type Mention, type Reading } from "./reading.js";
import { Question, type Say } from "./replies.js";

/** A plan that leaves one of these out is not what was asked for. */
const BINDING: Mention["kind"][] = [
  ...(["length", "angle", "speed", "turnRate", "times", "number", "other"] as const),
  ...(["place", "point", "left", "right", "around"] as const),
];

const QUESTIONS: Record<Doubt, [string, string]> = {
  negated: ["That says what not to do. What should I do?", "这是不要做的事。需要我做什么？"],
  conditional: [
    "I cannot judge a condition or a choice. What should I do now?",
    "我无法判断条件或做选择。现在要我做什么？",
  ],
  asked: ["Is that a question, or should I move?", "这是提问，还是要我移动？"],
  ambiguous: ['Does "right" mean a turn? Please say it again.', "“right”是指右转吗？请再说一遍。"],
  vague: ["By how much, exactly?", "具体是多少？"],
  relative: [
    "I can go to a place, drive straight and turn by an angle. Which of those do you mean?",
    "我可以前往地点、直行或按角度转向。你指的是哪一种？",
  ],
};

/** Ties each step to the words that ask for it. Where it cannot, it throws a Question. */
export class Grounding {
  private readonly claimed = new Set<Mention>();

  constructor(
    readonly reading: Reading,
    readonly say: Say,
  ) {}

  ask(english: string, chinese: string): never {
    throw new Question(this.say(english, chinese));
  }

  unsure(): never {
    this.ask(
      "I am not sure that I understood. Could you say it step by step?",
      "我不确定是否理解正确。能一步一步说吗？",
    );
  }

  unclaimed(...kinds: Mention["kind"][]): Mention[] {
    return this.reading.mentions.filter((m) => kinds.includes(m.kind) && !this.claimed.has(m));
  }

  /** Each mention stands behind one step at most. */
  claim(mention: Mention | undefined): Mention {
    if (!mention) this.unsure();
    this.claimed.add(mention);
    return mention;
  }

  /** The next mention that reads like the one the model copied. */
  claimCopy({ kind, text }: Mention): Mention {
    return this.claim(this.unclaimed(kind).find((m) => m.text === text && !this.isOrigin(m)));
  }

  /** The closest in the same clause. Of two as close, the one before. */
  beside(mention: Mention, ...kinds: Mention["kind"][]): Mention | undefined {
    const gap = (m: Mention) =>
      m.at < mention.at ? mention.at - m.at - m.text.length : m.at - mention.at - 1;
    const near = this.unclaimed(...kinds).filter(({ clause }) => clause === mention.clause);
    return near.sort((a, b) => gap(a) - gap(b))[0];
  }

  /** Whether words around a known place's name make it another place. */
  isOtherPlace({ at }: Mention): boolean {
    const { outline } = this.reading;
    return (
      OTHER_PLACE.before.test(outline.slice(0, at)) || OTHER_PLACE.after.test(outline.slice(at + 1))
    );
  }

  /** "Open the gate" names a place, and "lift the fork 30 cm" a length, but neither is a motion. */
  requireMotion({ clause }: Mention): void {
    const [other] = CHORE.exec(clause.text) ?? THING.exec(clause.text) ?? [];
    if (other) this.ask(`What do you mean by "${other}"?`, `“${other}”是指什么？`);
  }

  /** For a line with no amount or place: the word that asks for it, or else a clause left to the model. */
  claimWord(kind: Mention["kind"]): Mention {
    return this.claim(this.unclaimed(kind)[0] ?? this.unclaimed("wording")[0]);
  }

  requireNoDoubt(): void {
    const outline = this.reading.outline.replace(COURTESY, "please");
    for (const [doubt, pattern] of Object.entries(DOUBTS)) {
      if (pattern.test(outline)) this.ask(...QUESTIONS[doubt as Doubt]);
    }
  }

  /** `anchors` are where the plan's steps were asked for, in the plan's order. */
  requireComplete(anchors: { at: number; clause: Clause }[]): void {
    const left = this.unclaimed(...BINDING).find((mention) => !this.isOrigin(mention));
    if (left) this.ask(`What should I do with "${left.text}"?`, `“${left.text}”是指什么？`);
    const isUsed = (clause: Clause) =>
      [...anchors, ...this.claimed].some((m) => m.clause === clause);
    const asksForMore = (clause: Clause) =>
      !isFiller(clause) &&
      (clause.isSequel ||
        CHORE.test(clause.text) ||
        this.isFollowedBySequel(clause) ||
        this.namesMotion(clause));
    const skipped = this.reading.clauses.find((clause) => !isUsed(clause) && asksForMore(clause));
    if (skipped) {
      const words = skipped.text.replace(/[@#]/g, "…").trim();
      this.ask(
        `I have no step for "${words}". What should I do there?`,
        `“${words}”没有对应的步骤。要我怎么做？`,
      );
    }
    const inOrder = anchors.every(({ at }, i) => at >= (anchors[i - 1]?.at ?? 0));
    const isInverted = anchors.length > 1 && INVERSION.test(this.reading.outline);
    if (inOrder === isInverted) this.ask("In which order should I do that?", "应该按什么顺序做？");
  }

  private isFollowedBySequel(clause: Clause): boolean {
    const { clauses } = this.reading;
    return !clause.text.includes("@") && clauses[clauses.indexOf(clause) + 1]?.isSequel === true;
  }

  private namesMotion(clause: Clause): boolean {
    const ways = this.unclaimed("forward", "back");
    return TURNING.test(clause.text) || ways.some((way) => way.clause === clause);
  }

  private isOrigin(mention: Mention): boolean {
    return isOrigin(mention, this.reading.outline);
  }
}
