import type { Invitation } from "../protocol/invitation.js";
import { Refusal } from "../protocol/problem.js";
import { agentTopics } from "../protocol/topics.js";
import { Dialer } from "./dialer.js";
import type { Transport, TransportEvents } from "./transport.js";

/** Plain envelopes, to the gateway's own broker. */
export function directTransport(invitation: Invitation, events: TransportEvents): Transport {
  const { robot, agent, direct } = invitation;
  const topics = agentTopics(robot, agent);
  const dialer = new Dialer({
    url: direct.url,
    login: { username: agent, password: direct.password, ca: direct.ca },
    topics: [topics.in, topics.state],
    qos: 1,
    subscribed: events.up,
    message(topic, payload, _retained, acknowledge) {
      const content = JSON.parse(payload.toString());
      if (topic === topics.state) events.state(content);
      else events.message(content, acknowledge);
    },
    lost: (reason, badLogin) =>
      badLogin ? events.refused(new Refusal("not_permitted", reason)) : events.down(reason),
  });
  return {
    send(_session, payload, acknowledged) {
      dialer.client.publish(topics.out, payload, { qos: 1 }, (error) => error || acknowledged());
    },
    robots: async () => [{ id: robot, online: dialer.client.connected }],
    close: () => dialer.close(),
  };
}
