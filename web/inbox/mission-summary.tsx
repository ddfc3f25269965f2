import type { ApprovalItem } from "../../src/http/page/waiting.js";
import { sentence } from "../words.js";

/** Deeper lines would leave no room for their words on a phone. */
const DEEPEST = 5;

export const Source = ({ source }: { source: string }) => (
  <details>
    <summary>Source</summary>
    <blockquote class="verbatim">{source}</blockquote>
  </details>
);

export const Inputs = ({ inputs }: { inputs: object }) =>
  Object.keys(inputs).length > 0 ? (
    <blockquote class="verbatim">inputs = {JSON.stringify(inputs)}</blockquote>
  ) : null;

/** What a card shows of a mission. The gateway has put its `limits` into words. */
export function MissionSummary({ mission }: { mission: NonNullable<ApprovalItem["mission"]> }) {
  const { name, outline, limits, inputs, source } = mission;
  return (
    <>
      <h4>{name ? `Mission “${name}”` : "Mission"}</h4>
      <ul class="outline">
        {outline.map(({ depth, text }) => (
          <li style={{ marginLeft: `${Math.min(depth, DEEPEST)}em` }}>{text}</li>
        ))}
      </ul>
      <Inputs inputs={inputs} />
      <h4>Its limits</h4>
      <ul class="limits">
        {limits.map((limit) => (
          <li>{sentence(limit)}</li>
        ))}
      </ul>
      <Source source={source} />
    </>
  );
}
