import { toast } from "./dom.js";
import { isLive, on, state } from "./state.js";
import { sentence } from "./words.js";

/** Rejects with the gateway's reason, and with its `status` if it answered at all. */
export async function call(method, path, body, timeout = 10_000) {
  const response = await fetch(`api${path}`, {
    method,
    headers: { "content-type": "application/json", "x-csrf-token": state.me?.csrfToken ?? "" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
  }).catch(() => {
    throw new Error("the gateway did not answer");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.reason), { status: response.status });
}

/** For what a person asked for. A refusal is shown, and it resolves with undefined. */
export const act = (method, path, body) =>
  call(method, path, body).catch((error) => toast(sentence(error.message)));

/** Runs `load` when the panel opens, and while it is open, whenever anything is recorded. */
export function keepLoaded(panel, load) {
  let [loading, again] = [false, false];
  const refresh = async () => {
    again = loading;
    if (loading || state.panel !== panel || !isLive()) return;
    loading = true;
    await load();
    loading = false;
    if (again) refresh();
  };
  on(["panel", "connection", "auditHead"], refresh);
  return refresh;
}
