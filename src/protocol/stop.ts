import { hasField } from "./plan.js";

/** Both lists are matched against text that has lost its case, spaces and punctuation. */
const STOP_WORDS =
  /emergencystop|estop|stop|halt|freeze|abort|brake|holdstill|dontmove|donotmove|[紧緊]急停[止车車]?|急停|[暂暫]停|停[止下住车車]?|[别別][动動]|不要[动動]|站住|[刹剎煞][车車]/;
const FILLERS =
  /please|rightnow|now|immediately|atonce|therobot|robot|moving|everything|it|[请請]|[赶趕][紧緊快]|快[点點]?|[马馬]上|立[即刻]|[机機]器人|[移运運][动動]|一下|[来來吧啊呀了]/;
const WORDS = new RegExp(`(${STOP_WORDS.source})|${FILLERS.source}`, "g");
/** No text that is only a stop is longer, and it bounds the work for each message. */
const LONGEST = 2000;

/** Whether a text says "stop" and nothing else. "Stop at the dock" is for the planner. */
export function isStopText(text: unknown): boolean {
  if (typeof text !== "string" || text.length > LONGEST) return false;
  const letters = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
  const words = [...letters.matchAll(WORDS)];
  return words.some(([, stop]) => stop) && words.map(([word]) => word).join("") === letters;
}

/** Whether the body of a request asks for a stop and nothing else, however it is malformed. */
export function asksForStop(body: unknown): boolean {
  if (typeof body !== "object" || body === null) return isStopText(body);
  if (callsStop(body)) return true;
  const { text, steps } = body as Record<string, unknown>;
  return Array.isArray(steps) ? steps.length > 0 && steps.every(callsStop) : isStopText(text);
}

/** For a payload that is not JSON: the bare word, or a request whose quotes a shell has eaten. */
export function looksLikeStop(payload: Uint8Array): boolean {
  if (payload.length > LONGEST) return false;
  const text = new TextDecoder().decode(payload);
  return (
    isStopText(text) || (/\b(tool|text)\W+stop\W*["'}]/i.test(text) && !text.includes("draft"))
  );
}

/** An integrator may have a tool named `brake` or `halt`, so only this name is the stop. */
function callsStop(step: unknown): boolean {
  const tool = hasField(step, "tool") && (step as { tool: unknown }).tool;
  return typeof tool === "string" && tool.trim().toLowerCase() === "stop";
}
