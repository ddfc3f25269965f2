/** Somebody's own words. The gateway says who wrote them, whatever the text claims. */
export interface Quote {
  by: string;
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

/** As JSON, so that the text cannot end the quote and go on in another's name. */
export const quoteInWords = ({ by, text }: Quote): string =>
  `${nameOf(by)} wrote ${JSON.stringify(text)}`;
