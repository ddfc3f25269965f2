import { once } from "node:events";
import { connectAsync } from "mqtt";
import { time } from "./measure.mjs";

const MESSAGE_BYTES = 512;

/**
 * Plain mqtt.js clients: the first receives, and the others send to it. `relay` says that the
 * broker is an ordinary one, where a sender publishes straight on the receiver's topic.
 */
export async function connectTraffic(url, credentials, { relay = false } = {}) {
  const clients = [];
  for (const { clientId, username, password } of credentials) {
    const client = await connectAsync(url, { clientId, username, password, reconnectPeriod: 0 });
    client.stream.setNoDelay(true);
    clients.push(client);
  }
  const [receiver] = clients;
  const [{ id: to, topics }] = credentials;
  await receiver.subscribeAsync(topics.in, { qos: 1 });
  const run = Math.random().toString(36).slice(2, 6);
  let sent = 0;

  function send() {
    const sender = 1 + (sent % (clients.length - 1));
    const { id: from, topics: own } = credentials[sender];
    const head = `{"id":"${run}-${sent++}","from":"${from}","to":"${to}","session":"ops","status":"final","type":"message","body":"`;
    const payload = `${head.padEnd(MESSAGE_BYTES - 2, "x")}"}`;
    clients[sender].publish(relay ? topics.in : own.out, payload, { qos: 1 });
  }

  return {
    /** Messages delivered a second, with `inFlight` of them sent and not yet received. */
    async rate(count, inFlight = 256) {
      const elapsed = await time(
        () =>
          new Promise((resolve) => {
            let received = 0;
            receiver.on("message", function next() {
              if (++received <= count - inFlight) send();
              if (received < count) return;
              receiver.off("message", next);
              resolve();
            });
            for (let i = 0; i < inFlight; i++) send();
          }),
      );
      return (count / elapsed) * 1000;
    },
    /** Milliseconds from publishing one message until it is received. */
    latency: () => time(() => Promise.all([once(receiver, "message"), send()])),
    close: () => Promise.all(clients.map((client) => client.endAsync(true))),
  };
}
