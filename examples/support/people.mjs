import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * Stands in for the operators: whoever a card or an inbox item waits for takes its first choice,
 * through the page's API. With `--page` it only prints their links, and you decide.
 */
export async function playPeople(web, tokens, signal) {
  if (process.argv.includes("--page")) {
    for (const [name, token] of Object.entries(tokens)) {
      console.log(`${name}'s page: ${web}/login?token=${token}`);
    }
    return once(signal, "abort");
  }
  const [anyone] = Object.keys(tokens);
  const api = async (name, path, body) => {
    const response = await fetch(`${web}/api${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${tokens[name]}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });
    return response.json();
  };
  for (;;) {
    for (const { id, steps, mission, owners } of await api(anyone, "/approvals")) {
      const [name = anyone] = owners;
      const outline = mission?.outline.map(({ depth, text }) => `\n  ${"  ".repeat(depth)}${text}`);
      const shown = outline?.join("") ?? steps.map(({ summary }) => summary).join("; ");
      console.log(`${name} approves: ${shown}`);
      await api(name, `/approvals/${id}/approve`, {});
    }
    for (const { id, title, choices, for: name = anyone } of await api(anyone, "/inbox")) {
      console.log(`${name} is asked "${title}", and chooses: ${choices[0].label}`);
      await api(name, `/inbox/${id}`, { choice: choices[0].id });
    }
    await sleep(200, undefined, { signal });
  }
}
