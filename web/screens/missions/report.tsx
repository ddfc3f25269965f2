import { useSignal } from "@preact/signals";
import { fieldsOf } from "../../../src/missions/report-fields.js";
import { attachmentsIn, isAttachment } from "../../../src/protocol/attachment.js";
import type {
  CallRecord,
  MissionListing,
  MissionReport,
  UnknownCallDecision,
} from "../../../src/protocol/mission.js";
import { act, useLoaded } from "../../api.js";
import { Inputs, Source } from "../../inbox/mission-summary.js";
import { pushed } from "../../state.js";
import { Action, Button, Needs } from "../../ui/actions.js";
import { Row, Tag } from "../../ui/rows.js";
import { dotted, duration, metres, sentence, timeOf } from "../../words.js";
import { openReport } from "./opened.js";
import { activeRuns, MissionAction, PresentCall, StateTag, titleOf } from "./under-way.js";

const CALLS_AT_ONCE = 50;
const MOST_FIELDS = 100;
const LONGEST_VALUE = 500;
const DOWNLOADS = [
  ["markdown", "md", "Markdown"],
  ["csv", "csv", "CSV"],
  ["json", "json", "JSON"],
];
const DECISIONS: [UnknownCallDecision, string][] = [
  ["repeat", "Make it again, and go on"],
  ["done", "It took effect: go on"],
  ["failed", "It failed: go on"],
];

const shortened = (text: string) =>
  text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}… (the download has it all)` : text;

const written = ({ tool, args }: CallRecord) =>
  `${tool}(${Object.keys(args).length > 0 ? JSON.stringify(args) : ""})`;

function Picture({ id, caption }: { id: string; caption: string }) {
  const isGone = useSignal(false);
  if (isGone.value) return <span class="muted">The picture is no longer kept.</span>;
  const address = `api/attachments/${id}`;
  return (
    <a href={address} target="_blank" rel="noreferrer">
      <img src={address} alt={caption} loading="lazy" onError={() => (isGone.value = true)} />
    </a>
  );
}

/** Each reading in a value by its name. `pictures` are the ones to show, rather than name. */
function Fields({ value, pictures }: { value: unknown; pictures: Set<string> }) {
  const fields = fieldsOf(value ?? undefined, "", isAttachment);
  const show = (path: string, inner: unknown) => {
    if (!isAttachment(inner)) {
      return shortened(typeof inner === "string" ? inner : JSON.stringify(inner));
    }
    if (!pictures.has(inner.attachment)) return "A picture";
    return <Picture id={inner.attachment} caption={`Picture ${path}`} />;
  };
  return (
    <div class="fields">
      {fields.slice(0, MOST_FIELDS).map(([path, inner]) => (
        <p class={isAttachment(inner) && pictures.has(inner.attachment) ? "picture" : undefined}>
          {path && <span class="muted">{path} </span>}
          {show(path, inner)}
        </p>
      ))}
      {fields.length > MOST_FIELDS && <p class="muted">The download has the rest.</p>}
    </div>
  );
}

function Calls({ calls, pictures }: { calls: CallRecord[]; pictures: Set<string> }) {
  const count = useSignal(CALLS_AT_ONCE);
  return (
    <ol id="calls" class="rows">
      {calls.slice(0, count.value).map((call) => {
        const { line, at, seconds, pose, result, error } = call;
        const where = pose && `at ${metres(pose.x)}, ${metres(pose.y)}`;
        const more = error ? (
          <p class="bad">{sentence(error.reason)}</p>
        ) : (
          <Fields value={result} pictures={pictures} />
        );
        return (
          <Row
            title={<code>{shortened(written(call))}</code>}
            detail={dotted(`Line ${line}`, timeOf(at), seconds && `${seconds.toFixed(1)} s`, where)}
            more={more}
          >
            {!error && seconds === undefined && <Tag tone="warn">not ended</Tag>}
          </Row>
        );
      })}
      {calls.length > count.value && (
        <li>
          <Button class="quiet" onPress={() => (count.value += CALLS_AT_ONCE)}>
            Show more of the {calls.length} calls
          </Button>
        </li>
      )}
    </ol>
  );
}

/** A resume is the approval of the rest, so it is offered only here, beside the source. */
function Resume({ id, unknownCall }: { id: string; unknownCall?: CallRecord }) {
  const resume = async (decision?: UnknownCallDecision) => {
    if (await act("POST", `/missions/${id}/resume`, { decision })) openReport(undefined);
  };
  return (
    <Needs id="resume" class="box" least="operator" label="Resume">
      <p>
        <strong>Resuming approves the rest of it,</strong> within the limits that it had. The robot
        may move at once.
      </p>
      {unknownCall && (
        <p class="warning">
          <code>{written(unknownCall)}</code> on line {unknownCall.line} may or may not have taken
          effect.
        </p>
      )}
      <div class="chips">
        {unknownCall ? (
          DECISIONS.map(([decision, text]) => (
            <Action onPress={() => resume(decision)}>{text}</Action>
          ))
        ) : (
          <Action class="primary" onPress={() => resume()}>
            Resume now
          </Action>
        )}
        <MissionAction id={id} verb="Cancel" />
      </div>
    </Needs>
  );
}

function Contents({ report }: { report: MissionReport }) {
  const { id, askedAt, endedAt, reason, resumable, result, gathered, calls } = report;
  const run = activeRuns.value.find(({ mission }) => mission === id);
  const took = endedAt && duration((Date.parse(endedAt) - Date.parse(askedAt)) / 1000);
  const findings = result ?? (Object.keys(gathered ?? {}).length > 0 ? gathered : undefined);
  // A mission may return any id, so only what its calls took is shown, and each picture once.
  const taken = attachmentsIn(calls.map((call) => call.result));
  const returned = new Set(attachmentsIn(findings).filter((one) => taken.includes(one)));
  return (
    <>
      <div class="row">
        <h3>{titleOf(report)}</h3>
        <StateTag mission={report} />
      </div>
      <p class="muted">{dotted(`Asked at ${timeOf(askedAt)}`, took && `took ${took}`)}</p>
      {reason && <p class="warning">{sentence(reason)}</p>}
      {run && <PresentCall run={run} />}
      {resumable && <Resume id={id} unknownCall={resumable.unknownCall} />}
      <Inputs inputs={report.inputs} />
      <Source source={report.source} />
      {findings !== undefined && (
        <section id="findings">
          <h2>{result === undefined ? "Gathered before it ended" : "Result"}</h2>
          <div class="box">
            <Fields value={findings} pictures={returned} />
          </div>
        </section>
      )}
      <section>
        <h2>Calls</h2>
        <Calls calls={calls} pictures={new Set(taken.filter((one) => !returned.has(one)))} />
      </section>
      <p class="chips muted">
        Download as
        {DOWNLOADS.map(([format, extension, text]) => (
          <a href={`api/missions/${id}?format=${format}`} download={`${id}.${extension}`}>
            {text}
          </a>
        ))}
      </p>
    </>
  );
}

export function Report({ id, listing }: { id: string; listing?: MissionListing }) {
  // A report can be megabytes long, so it is fetched again only when the mission has moved on.
  const status = pushed.runs.value?.find(({ mission }) => mission === id)?.status;
  const step = status?.outcome === "running" ? status.step : status?.outcome;
  const version = useSignal("");
  version.value = JSON.stringify([listing, step]);
  const report = useLoaded<MissionReport>("missions", `/missions/${id}?pictures=none`, version);
  return (
    <div id="report">
      <Button class="quiet" onPress={() => openReport(undefined)}>
        ← All missions
      </Button>
      {report && <Contents report={report} />}
    </div>
  );
}
