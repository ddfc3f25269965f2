export function upstreamTopics(robot: string, agent: string) {
  const base = `interlock/v1/${robot}/agents/${agent}`;
  return { up: `${base}/up`, down: `${base}/down` };
}

/** Retained `{"online":…}`. It is an unsigned hint of when to say hello, and nothing acts on it. */
export function presenceTopic(robot: string): string {
  return `interlock/v1/${robot}/presence`;
}

export const PRESENCE = { online: '{"online":true}', offline: '{"online":false}' };

export function robotOf(topic: string): string {
  return topic.split("/")[2] ?? "";
}

export function agentOf(topic: string): string {
  return topic.split("/")[4] ?? "";
}
