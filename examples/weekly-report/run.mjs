// Minutes, calendar and weekly-report agents write the team's report and book the next meeting.
// Deleting someone's meeting waits for that person, and the mail is held for approval.
//
//   node examples/weekly-report/run.mjs [--page]
import { fileURLToPath } from "node:url";
import { answering, onSite } from "../support/site.mjs";
import { openOffice } from "./office.mjs";

const TRANSCRIPT = `sam: Done: mapped aisles 1 to 4.
tia: Done: counted the stock at the dock.
uma: The left wheel squeaks again. Next: order a bearing.
sam: Next: map the packing area.
sam: We meet again on Monday 10:00, or else Monday 15:00.`;

function writeMinutes({ input: { transcript } }) {
  const items = (label) =>
    [...transcript.matchAll(new RegExp(`^(\\w+):.*${label}: (.*)\\.$`, "gm"))].map(
      ([, who, what]) => `${what} (${who})`,
    );
  return { done: items("Done"), next: items("Next"), times: transcript.match(/\w+day \d+:\d+/g) };
}

/** Takes the first of the agreed times that is free, or whose holder gives it up. */
async function bookMeeting({ results: { minutes } }, { client, task }) {
  const call = (tool, args) => client.call(tool, args, { task });
  const meetings = (await call("list_meetings")).result.body;
  for (const at of minutes.times) {
    const clash = meetings.find((meeting) => meeting.at === at);
    if (clash && (await call("delete_meeting", { id: clash.id })).outcome !== "succeeded") continue;
    const booked = await call("book_meeting", { at, title: "Team meeting" });
    if (booked.outcome !== "succeeded") throw new Error(booked.reason);
    return { at };
  }
  throw new Error("none of the agreed times is free");
}

function writeReport({ results: { minutes, booking } }) {
  const list = (title, items) => [title, ...items.map((item) => `- ${item}`)].join("\n");
  const parts = [list("Done", minutes.done), list("Next", minutes.next)];
  return [...parts, `We meet on ${booking.at}.`].join("\n");
}

const agents = {
  minutes: { owner: "sam", onMessage: answering({ minutes: writeMinutes }) },
  calendar: {
    owner: "uma",
    tools: ["list_meetings", "book_meeting", "delete_meeting"],
    onMessage: answering({ booking: bookMeeting }),
  },
  "weekly-report": {
    owner: "tia",
    // The mail carries its words, so it must have the right to send one.
    tools: ["send_mail"],
    onMessage: answering({ report: writeReport }),
  },
};

const office = await openOffice();
console.log(`The stand-in office: ${office.url}/meetings and ${office.url}/mail`);
const settings = {
  tools: office.tools,
  "approvals.timeout": 1800,
  "workflows.weekly.definitionFile": fileURLToPath(new URL("weekly.yaml", import.meta.url)),
};

await onSite({ settings, agents }, async ({ runWorkflow }) => {
  await runWorkflow("weekly", { transcript: TRANSCRIPT, team: "team@example.org" });
  for (const { at, title } of office.meetings) console.log(`In the calendar: ${at}, ${title}`);
  for (const { to, subject, text } of office.mail) console.log(`\nTo ${to}: ${subject}\n${text}`);
});
