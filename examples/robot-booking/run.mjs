// Two owners negotiate for the robot. Each only states preferences, which the other never sees.
//
//   node examples/robot-booking/run.mjs [--page]
import { onSite } from "../support/site.mjs";

const MINUTE = 60_000;
const tomorrow = new Date().setUTCHours(24, 0, 0, 0);
const between = (start, end) => ({
  start: new Date(start).toISOString(),
  end: new Date(end).toISOString(),
});
const hours = (from, to) => between(tomorrow + from * 60 * MINUTE, tomorrow + to * 60 * MINUTE);
const shown = ({ start, end }) => `${start.slice(11, 16)}-${end.slice(11, 16)} UTC`;

async function book(client, slot, preferences) {
  console.log(`${client.id} asks for ${shown(slot)}`);
  const body = { ...slot, preferences };
  const { result, reason } = await client.request({
    to: "bookings",
    type: "booking.request",
    body,
  });
  if (result?.negotiation) console.log(result.negotiation.explanation);
  console.log(result ? `${client.id} has ${shown(result.booking)}` : `${client.id}: ${reason}`);
}

function onMessage({ type, body }, { id }) {
  if (type === "booking.changed")
    console.log(`${id} is told: ${body.change}, ${shown(body.booking)}`);
}

const agents = {
  survey: { owner: "sam", tools: ["drive"], onMessage },
  stock: { owner: "tia", tools: ["drive"], onMessage },
};

await onSite({ agents }, async ({ clients: { survey, stock } }) => {
  console.log("\nBoth want 10:00 tomorrow. The survey would do well after lunch.");
  await book(survey, hours(10, 11), { within: [hours(8, 17)], prefer: [hours(14, 16)] });
  await book(stock, hours(10, 11), { within: [hours(9, 12)] });

  console.log("\nBoth want 18:00, and neither can move, so a person decides.");
  await book(survey, hours(18, 19), { within: [] });
  await book(stock, hours(18, 19), { within: [] });

  console.log("\nA booking holds against the other's motions.");
  await book(stock, between(Date.now(), Date.now() + 30 * MINUTE));
  const { code, reason } = await survey.call("drive", { distance: 0.5 });
  console.log(`survey asks to drive: ${code}, ${reason}`);
});
