// Numbers as people write them: in digits, in English and in Chinese. The patterns capture nothing.

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const HAN_DIGITS = "零一二三四五六七八九";
const HAN_POWERS: Record<string, number> = { 十: 10, 百: 100, 千: 1000 };

const word = String.raw`(?:${[...TENS, ...SMALL].join("|")}|hundred|thousand)\b`;
/** A minus is a sign only where it cannot be a hyphen. */
const SIGN = String.raw`(?:(?<![a-z\d])-|minus |negative |负)?`;

export const DECIMAL = String.raw`${SIGN}(?:\d+(?:\.\d+)?|\.\d+)`;
export const DIGITS = String.raw`${SIGN}(?:(?:\d+ )?\d+/\d+|\d+(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:[.,]\d+)?|(?<![a-z])\.\d+)`;
export const ENGLISH = String.raw`\b(?:an? (?=hundred|thousand))?${word}(?:(?:[ -]|(?<=hundred) and | point )${word}){0,8}`;
export const CHINESE = "[零一二两三四五六七八九十百千]{1,9}(?:点[零一二三四五六七八九]{1,4})?";
const PART = String.raw`\b(?:(?:a |one |three )?(?:half|quarters?))(?:(?: of)? an?\b)?|四分之[一三]|半`;

/** A number that a unit follows. */
export const NUMBER = String.raw`(?:${PART}|(?:${DIGITS}|${ENGLISH})(?: and a half)?|${CHINESE}|\ban?\b)`;

/** `text` matches one of the patterns above. */
export function numberOf(text: string): number {
  const [, sign, unsigned = ""] = /^(-|minus |negative |负)?(.*)$/.exec(text) ?? [];
  if (sign) return -numberOf(unsigned);
  if (text.endsWith(" and a half")) return numberOf(text.replace(" and a half", "")) + 0.5;
  if (/half|半/.test(text)) return 0.5;
  if (/quarter|四分之/.test(text)) return /three|三/.test(text) ? 0.75 : 0.25;
  if (/\d/.test(text)) return fromDigits(text);
  const [whole = "", fraction] = text.split(/ point |点/);
  const isEnglish = /[a-z]/.test(text);
  const read = isEnglish ? fromEnglish : fromChinese;
  // "point twenty five" is one number, and "point zero five" is two digits.
  const digits = fraction?.split(isEnglish ? /(?<!ty)[ -]/ : "").map(read) ?? [];
  return Number(`${read(whole)}.${digits.join("")}`);
}

function fromDigits(text: string): number {
  const [, whole = "0", above, below] = /^(?:(\d+) )?(\d+)\/(\d+)$/.exec(text) ?? [];
  if (above) return Number(whole) + Number(above) / Number(below);
  const hasThousands = /^[1-9]\d*(,\d{3})+(\.|$)/.test(text);
  return Number(text.replaceAll(",", hasThousands ? "" : "."));
}

/** NaN for a row of numbers, such as "two three". */
function fromEnglish(text: string): number {
  let [thousands, rest] = [0, 0];
  for (const name of text.split(/[ -]/).filter((name) => name !== "and")) {
    const value = TENS.includes(name) ? 20 + 10 * TENS.indexOf(name) : SMALL.indexOf(name);
    if (name === "thousand") [thousands, rest] = [(rest || 1) * 1000, 0];
    else if (name === "hundred") rest = (rest || 1) * 100;
    // "Three sixty" is 360.
    else if (rest > 0 && rest < 10 && value >= 20) rest = rest * 100 + value;
    else if (rest % (value < 10 ? 10 : 100) !== 0) return Number.NaN;
    else rest += value < 0 ? 1 : value;
  }
  return thousands + rest;
}

/** NaN for a guess, such as 两三. */
function fromChinese(text: string): number {
  let [total, digit, lastPower] = [0, 0, 10];
  for (const character of text.replaceAll("两", "二")) {
    const power = HAN_POWERS[character];
    if (power) [total, digit, lastPower] = [total + (digit || 1) * power, 0, power];
    else if (digit > 0) return Number.NaN;
    else digit = HAN_DIGITS.indexOf(character);
    if (character === "零") lastPower = 10;
  }
  // 一百二 is 120.
  return total + (digit * lastPower) / 10;
}
