// A stand-in for a calendar and a mail service, on loopback, and the tools that are bound to it.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function openOffice() {
  const meetings = [{ id: 1, at: "Monday 10:00", title: "Supplier call", owner: "tia" }];
  const mail = [];
  let lastId = 1;

  async function serve(request) {
    const [, collection, id] = request.url.split("/");
    const items = collection === "mail" ? mail : meetings;
    if (request.method === "POST") {
      const item = { ...(await json(request)), id: ++lastId };
      items.push(item);
      return item;
    }
    if (id === undefined) return items;
    const found = items.find((item) => item.id === Number(id));
    if (found && request.method === "DELETE") items.splice(items.indexOf(found), 1);
    return found;
  }

  const server = createServer(async (request, response) => {
    const answer = await serve(request).catch(() => undefined);
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, meetings, mail, tools: toolsAt(url) };
}

function toolsAt(url) {
  const text = { type: "string" };
  const takes = (properties) => ({ properties, required: Object.keys(properties) });
  return {
    list_meetings: {
      description: "List the meetings",
      risk: "none",
      http: { method: "GET", url: `${url}/meetings` },
    },
    book_meeting: {
      description: "Book a meeting",
      schema: takes({ at: text, title: text }),
      http: { url: `${url}/meetings` },
    },
    delete_meeting: {
      description: "Delete a meeting",
      schema: takes({ id: { type: "integer" } }),
      // The calendar says whose it is, and only that person can approve.
      owner: { lookup: { url: `${url}/meetings/{id}`, field: "owner" } },
      http: { method: "DELETE", url: `${url}/meetings/{id}` },
    },
    send_mail: {
      description: "Send a mail",
      // No standing grant covers a sensitive tool.
      risk: "sensitive",
      schema: takes({ to: text, subject: text, text }),
      http: { url: `${url}/mail` },
    },
  };
}
