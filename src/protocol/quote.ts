/** Somebody's own words. The gateway says who wrote them, whatever the text claims. */
export interface Quote {
  by: string;
  /** What it is, such as a stage or a field, where there are several. */
  about?: string;
  text: string;
}

/** No agent's id has a space. */
export const CONFIG_AUTHOR = "the config";

const HUB_NAMES = new Map([
  ["planning", "the planner"],
  ["workflows", "the workflow"],
  ["gateway", "the gateway"],
]);

/** An agent or an operator, as people call it. */
export const nameOf = (agent: string): string =>
  HUB_NAMES.get(agent) ?? agent.replace(/^operator:/, "");

/** Such as "ada, bob and olga". */
export function listInWords(names: string[]): string {
  const last = names.at(-1) ?? "";
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${last}` : last;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** As JSON, so that the text cannot end the quote and go on in another's name. */
export const quoteInWords = ({ by, about, text }: Quote): string =>
  `${nameOf(by)} wrote${about ? `, as ${about},` : ""} ${JSON.stringify(text)}`;
