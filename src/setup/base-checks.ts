// Doctor's checks of the base's sensors. The guard's own code finds each fault, and this adds the
// fix.
import { scanTopicOf } from "../config/lookups.js";
import type { Config } from "../config/schema.js";
import { DEPTH_IMAGE, POINT_CLOUD, RANGE } from "../drivers/ros2/depth-messages.js";
import type { TopicTrouble } from "../drivers/ros2/stamped-topics.js";
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import type { DepthSensor } from "../safety/depth/depth-sensor.js";
import type { RangeSensor } from "../safety/depth/range-sensor.js";
import { isDanger } from "../safety/hazards.js";
import type { Lidar } from "../safety/lidar/lidar.js";
import { checkDepthView } from "./depth-checks.js";
import { asWarning } from "./finding.js";
import type { Recording } from "./recording.js";
import { Replay, scansOf, type TroubleLog } from "./replay.js";
import { BATTERY, MAP, mountInWords, ODOMETRY, SCAN, type Survey } from "./survey.js";
import {
  type Arrival,
  odometryArrivals,
  scanArrivals,
  sensorArrivals,
  timeoutFor,
  timingOf,
} from "./timing.js";
import { checkPublished, type Input } from "./topic-checks.js";
import { checkTwist } from "./twist-check.js";
import { checkView } from "./view-checks.js";

/** A stamped topic that the guard needs fresh. */
interface Stream extends Input {
  log: TroubleLog;
  arrivals: Arrival[];
  timeout: { seconds: number; setting: string };
}

export class BaseChecks {
  private readonly replay: Replay;

  constructor(
    private readonly survey: Survey,
    private readonly config: Config,
    private readonly recording: Recording,
    endedAt: number,
  ) {
    this.replay = new Replay(config.base, recording.readings, endedAt);
  }

  all(): Finding[] {
    const { base, ros } = this.config;
    const battery = { name: "battery", setting: "ros.battery", topic: ros.battery, type: BATTERY };
    return [
      ...this.sensors(),
      asWarning(checkPublished(this.survey, battery)),
      ...Object.keys(ros.hazards).map((id) => this.hazard(id)),
      ...(base.frame === "map" ? [...this.localization(), ...this.map()] : []),
    ];
  }

  /** Odometry and the obstacle sources. */
  sensors(): Finding[] {
    const { replay, config } = this;
    return [
      this.stream({
        ...{ name: "odometry", setting: "ros.odometry", topic: config.ros.odometry },
        ...{ type: ODOMETRY, log: replay.odometry, arrivals: odometryArrivals(replay.readings) },
        timeout: { seconds: config.base.odometryTimeout, setting: "base.odometryTimeout" },
      }),
      ...checkTwist(replay),
      ...replay.surroundings.lidars.flatMap((lidar) => this.lidar(lidar, replay.logOf(lidar))),
      ...replay.surroundings.depthSensors.flatMap((sensor) => this.depthSensor(sensor)),
      ...replay.surroundings.rangeSensors.map((sensor) => this.rangeSensor(sensor)),
    ];
  }

  private lidar(lidar: Lidar, log: TroubleLog): Finding[] {
    const { replay, config } = this;
    const id = lidar.name;
    const name = `lidar ${id}`;
    const stream = this.stream({
      ...{ name, setting: `ros.scans.${id}`, topic: scanTopicOf(config.ros, id), type: SCAN },
      ...{ log, arrivals: scanArrivals(replay.readings, id) },
      timeout: {
        seconds: config.base.lidars[id]?.timeout as number,
        setting: `base.lidars.${id}.timeout`,
      },
    });
    const mount = scansOf(replay.readings, id).at(-1)?.mount;
    if (!mount) return [stream];
    const frame = `on ${this.recording.sensors.frames?.base}: ${mountInWords(mount)}`;
    return [
      stream,
      passed(`${name}'s frame`, frame),
      ...(stream.ok ? checkView(replay, lidar) : []),
    ];
  }

  private depthSensor(sensor: DepthSensor): Finding[] {
    const { replay, config } = this;
    const id = sensor.name;
    const { points, image = "" } = config.ros.depth[id] ?? {};
    const stream = this.stream({
      ...{ name: `depth sensor ${id}`, setting: `ros.depth.${id}`, topic: points ?? image },
      type: (points ? POINT_CLOUD : DEPTH_IMAGE).name,
      ...{ log: replay.logOf(sensor), arrivals: sensorArrivals(replay.readings, "depth", id) },
      timeout: { seconds: sensor.settings.timeout, setting: `base.depthSensors.${id}.timeout` },
    });
    return [stream, ...(stream.ok ? checkDepthView(sensor, config.base) : [])];
  }

  private rangeSensor(sensor: RangeSensor): Finding {
    const { replay, config } = this;
    const id = sensor.name;
    return this.stream({
      ...{ name: `range sensor ${id}`, setting: `ros.ranges.${id}` },
      ...{ topic: config.ros.ranges[id] as string, type: RANGE.name },
      ...{ log: replay.logOf(sensor), arrivals: sensorArrivals(replay.readings, "range", id) },
      timeout: { seconds: sensor.settings.timeout, setting: `base.rangeSensors.${id}.timeout` },
    });
  }

  private stream(stream: Stream): Finding {
    const { name, log, arrivals, timeout } = stream;
    const published = checkPublished(this.survey, stream);
    if (!published.ok) return published;
    const topic = this.survey.ros.node.resolveTopicName(stream.topic);
    const timing = timingOf(arrivals);
    const rate = timing && `${(1 / timing.period).toFixed(1)} Hz`;
    if (timing && !log.lasting) return passed(name, `${published.detail}, ${rate}`);

    const dropped = this.recording.sensors.topics.troubleOn(stream.topic);
    if (timing && timing.highAge > timeout.seconds && !timing.isClockOff) {
      return failed(
        name,
        `at ${rate}, ${topic} gets ${timing.highAge.toFixed(2)} s old, past its timeout of ${timeout.seconds} s`,
        `publish it faster and sooner, or raise ${timeout.setting} to ${timeoutFor(arrivals)}`,
      );
    }
    if (dropped) return failed(name, `${topic}: ${dropped.cause}`, this.fixFor(dropped));
    return failed(
      name,
      `${topic} ${log.lasting ?? "sends next to nothing"}`,
      "check the sensor, and its driver's settings",
    );
  }

  private fixFor({ about }: TopicTrouble): string {
    const { hearsClock } = this.survey;
    switch (about) {
      case "arrival":
        return "check that its driver has data, and that no firewall drops DDS's UDP packets; if the driver runs as another user, set FASTDDS_BUILTIN_TRANSPORTS=UDPv4";
      case "odometry":
        return "mend the odometry first";
      case "mount":
        return "start robot_state_publisher, with any 2-D lidar level, or name the URDF with urdfFile";
      case "content":
        return "check its driver, and that it was built for this ROS distribution";
      case "lens":
        return "name the image's CameraInfo topic as its info";
      case "pose":
        return "make its driver send a finite position and a quaternion of length 1";
      case "stamps":
        if (hearsClock) return "give ros.useSimTime and the driver's use_sim_time the same value";
        return this.config.ros.useSimTime
          ? "start or unpause the simulator, or set ros.useSimTime to false"
          : "have its driver stamp each message, and synchronise the robot's clock and this box's with chrony";
    }
  }

  private hazard(id: string): Finding {
    const hazard = this.config.ros.hazards[id] as Config["ros"]["hazards"][string];
    const [name, setting] = [`hazard ${id}`, `ros.hazards.${id}`];
    const on = (topic: string) => checkPublished(this.survey, { ...hazard, topic, name, setting });
    const [usual, fallback] = [on(hazard.topic), hazard.fallbackTopic && on(hazard.fallbackTopic)];
    const published = !usual.ok && fallback && fallback.ok ? fallback : usual;
    if (!published.ok) return published;
    const active = this.replay.surroundings.hazards.get(id);
    if (active && isDanger(active)) {
      const fix = `clear it, or if it is clear, correct the field, activeWhen or timeout of ${setting}`;
      return warned(name, active.problem.reason, fix);
    }
    if (hazard.kind === "stop" || hazard.side) return published;
    const detail = "its side is not known, so once it trips only a person's jog moves the base";
    return warned(name, detail, `set ${setting}.side`);
  }

  private localization(): Finding[] {
    const { frames } = this.recording.sensors;
    if (!frames) return [];
    const { surroundings, readings, endedAt } = this.replay;
    const name = "localisation";
    const link = `TF from ${this.config.ros.mapFrame} to ${frames.odometry}`;
    if (surroundings.localization.isFresh(endedAt)) return [passed(name, link)];
    const state = readings.some(({ localization }) => localization) ? "stale" : "missing";
    const fix = "start AMCL or SLAM and give it the robot's pose, or set base.frame to odom";
    return [failed(name, `${link} is ${state}`, fix)];
  }

  private map(): Finding[] {
    const { base, ros } = this.config;
    if (base.mapFile) return [];
    const map = { name: "map", setting: "ros.map", topic: ros.map, type: MAP, latched: true };
    const published = checkPublished(this.survey, map);
    if (!published.ok || this.recording.hasMap) return [asWarning(published)];
    const fix = "check that the map server is active, and that its map is valid";
    return [warned("map", `no usable map has arrived on ${ros.map}`, fix)];
  }
}
