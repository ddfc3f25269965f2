import { CHINESE, DECIMAL, DIGITS, ENGLISH, NUMBER, numberOf } from "./numerals.js";

export interface Quantity {
  /** A `number` has no unit, and an `other` has one that no step takes. */
  kind: "length" | "angle" | "speed" | "turnRate" | "times" | "number" | "other" | "point";
  /** As the model sees it and copies it. */
  text: string;
  /** In SI units. */
  value: number;
  y?: number;
}

type Unit = [pattern: string, name: string, size: number];

const metre = "met(?:er|re)s?";
const LENGTHS: Unit[] = [
  [`centi${metre}|cms?|厘米|公分`, "cm", 0.01],
  [`milli${metre}|mm|毫米`, "mm", 0.001],
  [`deci${metre}|dm|分米`, "dm", 0.1],
  [`kilo${metre}|km|公里|千米`, "km", 1000],
  ["miles?|英里", "miles", 1609.344],
  [`${metre}|m|米|公尺`, "m", 1],
  ["feet|foot|ft|英尺", "feet", 0.3048],
  ["inch(?:es)?|in(?! (?!forward|back|ahead|and|then))|英寸", "inches", 0.0254],
  ["yards?|yds?|码", "yards", 0.9144],
];
const ANGLES: Unit[] = [
  ["radians?|rads?|弧度", "radians", 1],
  ["degrees?|degs?|°|度", "degrees", Math.PI / 180],
];
const PERIODS: Unit[] = [
  ["seconds?|secs?|s|秒钟?", "s", 1],
  ["minutes?|mins?|分钟", "min", 60],
  ["hours?|hr?|小时", "h", 3600],
];
const SHORT_SPEEDS: Record<string, number> = { mps: 1, kph: 1 / 3.6, kmh: 1 / 3.6, mph: 0.44704 };

const anyOf = (units: Unit[]) => `(?:${units.map(([pattern]) => pattern).join("|")})(?![a-z])`;
const [MEASURE, PERIOD] = [anyOf([...LENGTHS, ...ANGLES]), anyOf(PERIODS)];

function unitOf(units: Unit[], text = ""): Unit | undefined {
  return units.find(([pattern]) => new RegExp(`^(?:${pattern})$`).test(text));
}

const shown = (value: number) => Number(value.toPrecision(6));

function measure(amount: number, unit?: string, period?: string): Quantity {
  const length = unitOf(LENGTHS, unit);
  const [, name, size] = (length ?? unitOf(ANGLES, unit)) as Unit;
  const [text, value] = [`${shown(amount)} ${name}`, amount * size];
  const per = unitOf(PERIODS, period);
  if (!per) return { kind: length ? "length" : "angle", text, value };
  return { kind: length ? "speed" : "turnRate", text: `${text}/${per[1]}`, value: value / per[2] };
}

const plain = (kind: Quantity["kind"], value: number, after = ""): Quantity => ({
  kind,
  text: `${shown(value)}${after}`,
  value,
});

const point = (x = "", y = ""): Quantity => ({
  kind: "point",
  text: `(${numberOf(x)}, ${numberOf(y)})`,
  value: numberOf(x),
  y: numberOf(y),
});

/** Where two match at one place, the first counts. Each reader gets its pattern's groups. */
const FORMS: [string, (...groups: string[]) => Quantity][] = [
  [String.raw`[(\[] ?(${DECIMAL}) ?, ?(${DECIMAL}) ?[)\]]`, point],
  [
    String.raw`\bx ?[=:]? ?(${DECIMAL})(?: ?m)?(?:,| and)? ?y ?[=:]? ?(${DECIMAL})(?: ?m\b)?`,
    point,
  ],
  [
    `(?<=(?:\\bto|coordinates?|position|point|坐标) ?)(${DECIMAL}) ?, ?(${DECIMAL})(?![\\d.]| ?${MEASURE})`,
    point,
  ],
  [
    `(?:(${DECIMAL}|-) ?\\*? ?)?(?:pi\\b|π)(?: ?/ ?(\\d+))?(?: ?rad(?:ian)?s?\\b| ?弧度)?`,
    (n = "1", below = "1") =>
      measure((180 * (n === "-" ? -1 : numberOf(n))) / numberOf(below), "degrees"),
  ],
  [`每(${PERIOD}) ?(${NUMBER}) ?(${MEASURE})`, (per, n, unit) => measure(numberOf(n), unit, per)],
  [
    `(${NUMBER})[ -]?(${MEASURE})(?: ?/ ?| per | an? |每)(${PERIOD})`,
    (n, unit, per) => measure(numberOf(n), unit, per),
  ],
  [
    `(${NUMBER}) ?(${Object.keys(SHORT_SPEEDS).join("|")})\\b`,
    (n, unit) => measure(numberOf(n) * (SHORT_SPEEDS[unit] as number), "m", "s"),
  ],
  // 一米二 is 1.2 m.
  [
    `(${CHINESE}|\\d+)米([一二三四五六七八九]{1,2}|[一二三四五六七八九]十[一二三四五六七八九]?|\\d{1,2})(?![十百点次遍\\d.]| ?${MEASURE})`,
    (whole, part) =>
      measure(
        Number(`${numberOf(whole)}.${[...part.replace("十", "")].map(numberOf).join("")}`),
        "m",
      ),
  ],
  [
    `(${NUMBER})(?: more)?[ -]?(${MEASURE})( and a half(?! (?:turn|circle))|半)?`,
    (n, unit, half) => measure(numberOf(n) + (half ? 0.5 : 0), unit),
  ],
  [
    `(?!an? (?:turn|spin))(${NUMBER})(?:[ -](?:full |complete |whole )?(?:turn|circle|rotation|revolution|spin)s?\\b|个?整?圈(半)?)`,
    (n, half) => measure(360 * (numberOf(n) + (half ? 0.5 : 0)), "degrees"),
  ],
  ["\\bfull (?:turn|circle|rotation)\\b", () => measure(360, "degrees")],
  ["\\b(twice|thrice)\\b", (n) => plain("times", n === "twice" ? 2 : 3, " times")],
  [
    `(?!(?:one|1)\\b|一[次遍])(${DIGITS}|${ENGLISH}|${CHINESE})(?: (?:more )?times\\b|(?= (?:left|right) turns)| ?[次遍])`,
    (n) => plain("times", numberOf(n), " times"),
  ],
  [
    `(${NUMBER}) ?(${PERIOD}|steps?\\b|paces?\\b|percent\\b|%|[步格号])`,
    (n, unit) => plain("other", numberOf(n), ` ${unit}`),
  ],
  [`(?!one\\b(?! hundred|[ -]eighty))(${DIGITS}|${ENGLISH})`, (n) => plain("number", numberOf(n))],
];

const forms = FORMS.map(([pattern, read]) => ({ pattern: new RegExp(pattern, "uy"), read }));

/** The quantity that starts at `index` of a lower-case text, and how many characters it takes. */
export function quantityAt(text: string, index: number): [Quantity, number] | undefined {
  for (const { pattern, read } of forms) {
    pattern.lastIndex = index;
    const [found, ...groups] = pattern.exec(text) ?? [];
    if (!found) continue;
    const quantity = read(...groups);
    const isSound = Number.isFinite(quantity.value);
    return [isSound ? quantity : { kind: "other", text: found, value: 0 }, found.length];
  }
  return undefined;
}

/** A value in SI units, as if the instruction had said it. */
export function quantityOf(kind: "length" | "angle", value: number): Quantity {
  const text =
    kind === "length" ? `${shown(value)} m` : `${Math.round((value * 180) / Math.PI)} degrees`;
  return { kind, text, value };
}
