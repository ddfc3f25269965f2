export interface AgentTopics {
  out: string;
  in: string;
  state: string;
}

export function stateTopic(robot: string): string {
  return `interlock/v1/${robot}/state`;
}

export function agentTopics(robot: string, agent: string): AgentTopics {
  const base = `interlock/v1/${robot}/agents/${agent}`;
  return { out: `${base}/out`, in: `${base}/in`, state: stateTopic(robot) };
}
