// From an agent publishing `stop` to a zero on the wire, over MQTT and then DDS, while a second
// agent floods a third that has stopped reading. The base is moving before every stop.
import { percentile } from "../measure.mjs";
import { withRosBench } from "../ros-bench.mjs";

const STOPS = Number(process.env.INTERLOCK_BENCH_SAMPLES ?? 1000);

export default function stopToZero() {
  return withRosBench({}, async ({ gateway, ada, probe, sense, setOff, flood }) => {
    const countFlood = await flood();
    const started = performance.now();
    const times = [];
    while (times.length < STOPS) {
      const drive = await setOff(2);
      const zero = probe.next("ours zero");
      const sent = performance.now();
      const stop = ada.call("stop");
      const arrived = await zero;
      if (!arrived) throw new Error("a stop got no zero");
      sense();
      const senses = setInterval(sense, 20);
      const [{ code }] = await Promise.all([ada.final(drive), stop]);
      await gateway.api("/release", {}).finally(() => clearInterval(senses));
      // Whatever else ended the drive may have sent the zero, so that one proves nothing.
      if (code === "stopped") times.push(arrived - sent);
      ada.heard.length = 0;
    }
    const rate = (await countFlood()) / ((performance.now() - started) / 1000);
    return [
      { name: `p50 of ${STOPS} stops`, value: percentile(times, 0.5), unit: "ms" },
      { name: "p99", value: percentile(times, 0.99), unit: "ms", target: { atMost: 20 } },
      { name: "slowest", value: Math.max(...times), unit: "ms" },
      { name: "the flood", value: rate, unit: "messages/s" },
    ];
  });
}
