import {
  FrameTransform,
  Log,
  PointCloud,
  PoseInFrame,
  PosesInFrame,
} from "@foxglove/schemas/jsonschema.js";
import { McapWriter, TempBuffer } from "@mcap/core";
import type { Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { Replay } from "../protocol/replay.js";

const VECTOR = {
  type: "object",
  properties: { x: { type: "number" }, y: { type: "number" }, z: { type: "number" } },
};
/** Foxglove has no schema for a velocity. This one has the fields of ROS's geometry_msgs/Twist. */
const Twist = {
  title: "interlock.Twist",
  type: "object",
  properties: { linear: VECTOR, angular: VECTOR },
};

const SCHEMAS = {
  "/tf": FrameTransform,
  "/pose": PoseInFrame,
  "/footprint": PosesInFrame,
  "/path": PosesInFrame,
  "/scan": PointCloud,
  "/velocity/commanded": Twist,
  "/velocity/allowed": Twist,
  "/velocity/measured": Twist,
  "/guard": Log,
  "/incidents": Log,
};
type Topic = keyof typeof SCHEMAS;

/** Values of foxglove.LogLevel and foxglove.NumericType. */
const [INFO, WARNING, ERROR] = [2, 3, 4];
const FLOAT64 = 8;

const twistOf = ({ x, y, yaw }: Velocity) => ({
  linear: { x, y, z: 0 },
  angular: { x: 0, y: 0, z: yaw },
});

const poseOf = ({ x, y, yaw }: Pose) => ({
  position: { x, y, z: 0 },
  orientation: { x: 0, y: 0, z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) },
});

const posesOf = (flat: readonly number[]) =>
  flat.flatMap((x, i) => (i % 2 === 0 ? poseOf({ x, y: flat[i + 1] as number, yaw: 0 }) : []));

function cloudOf(points: number[]) {
  const data = Buffer.alloc(points.length * 12);
  for (const [i, value] of points.entries()) data.writeDoubleLE(value, (i >> 1) * 24 + (i % 2) * 8);
  return {
    pose: poseOf({ x: 0, y: 0, yaw: 0 }),
    point_stride: 24,
    fields: ["x", "y", "z"].map((name, i) => ({ name, offset: 8 * i, type: FLOAT64 })),
    data: data.toString("base64"),
  };
}

const logOf = (level: number, name: string, message: string) => ({
  level,
  name,
  message,
  file: "",
  line: 0,
});

/** Each message, with its time in seconds from the start. */
function* messagesOf({
  frames,
  commands,
  incidents,
  footprint,
}: Replay): Generator<[number, Topic, object]> {
  const outline = posesOf([...footprint, ...footprint.slice(0, 1)].flat());
  for (const { t, pose: at, localized, measured, points, path } of frames) {
    const [frame_id, pose] = [localized ? "map" : "odom", poseOf(at)];
    const link = { parent_frame_id: frame_id, child_frame_id: "base_link" };
    yield [t, "/tf", { ...link, translation: pose.position, rotation: pose.orientation }];
    yield [t, "/pose", { frame_id, pose }];
    yield [t, "/footprint", { frame_id: "base_link", poses: outline }];
    yield [t, "/velocity/measured", twistOf(measured)];
    if (points) yield [t, "/scan", { frame_id, ...cloudOf(points) }];
    if (path) yield [t, "/path", { frame_id, poses: posesOf(path) }];
  }
  let last: string | undefined;
  for (const { t, commanded, allowed, reason } of commands) {
    yield [t, "/velocity/commanded", twistOf(commanded)];
    yield [t, "/velocity/allowed", twistOf(allowed)];
    if (reason !== last)
      yield [t, "/guard", logOf(reason ? WARNING : INFO, "guard", reason ?? "nothing holds it")];
    last = reason;
  }
  for (const { t, kind, reason } of incidents) yield [t, "/incidents", logOf(ERROR, kind, reason)];
}

/** An indexed MCAP file of JSON messages, in Foxglove's well-known schemas. */
export async function replayAsMcap(replay: Replay): Promise<Uint8Array> {
  const file = new TempBuffer();
  const writer = new McapWriter({ writable: file });
  await writer.start({ profile: "", library: "interlock" });
  const about = { robot: replay.robot, replay: replay.id, kind: replay.kind };
  await writer.addMetadata({ name: "interlock", metadata: new Map(Object.entries(about)) });
  const channels = new Map<string, number>();
  const schemaIds = new Map<object, number>();
  for (const [topic, schema] of Object.entries(SCHEMAS)) {
    const data = Buffer.from(JSON.stringify(schema));
    const schemaId =
      schemaIds.get(schema) ??
      (await writer.registerSchema({ name: schema.title, encoding: "jsonschema", data }));
    schemaIds.set(schema, schemaId);
    channels.set(
      topic,
      await writer.registerChannel({
        topic,
        schemaId,
        messageEncoding: "json",
        metadata: new Map(),
      }),
    );
  }
  const messages = [...messagesOf(replay)].sort(([a], [b]) => a - b);
  for (const [sequence, [t, topic, fields]] of messages.entries()) {
    const milliseconds = Date.parse(replay.at) + Math.round(t * 1000);
    const timestamp = { sec: Math.floor(milliseconds / 1000), nsec: (milliseconds % 1000) * 1e6 };
    const message = SCHEMAS[topic] === Twist ? fields : { timestamp, ...fields };
    const logTime = BigInt(milliseconds) * 1_000_000n;
    await writer.addMessage({
      ...{ channelId: channels.get(topic) as number, sequence, logTime, publishTime: logTime },
      data: Buffer.from(JSON.stringify(message)),
    });
  }
  await writer.end();
  return file.get();
}
