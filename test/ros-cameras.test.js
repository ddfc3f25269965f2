// Cameras and detectors on rclpy, over DDS.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { TestGateway } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { cameraProcessOf, colourOf } from "./support/pictures.js";
import { DeviceRobot, ON_LOOPBACK } from "./support/ros/device-robot.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { survey } from "./support/ros/survey.js";

const env = rosEnvironment(71);
const depth = { topic: "camera/depth/image_raw", info: "camera/color/camera_info" };
const cameras = {
  front: { topic: "camera/color/image_raw", detections: { topic: "camera/detections", depth } },
  rear: {
    topic: "rear/image_raw/compressed",
    detections: { topic: "rear/spatial_detections", type: "Detection3DArray" },
  },
  unstamped: { topic: "camera/color/image_raw", trustStamps: false },
  absent: { topic: "nowhere", timeout: 0.2 },
};
const has = (pattern) => expect.stringMatching(pattern);

describeWith(ROS, "cameras over DDS", () => {
  const [robot, camera] = [new DeviceRobot(), new DeviceRobot()];
  const folder = mkdtempSync(join(tmpdir(), "interlock-"));
  const jpegFile = join(folder, "green.jpg");
  let gateway, ada;

  beforeAll(async () => {
    const create = { width: 2000, height: 1000, channels: 3, background: "green" };
    await sharp({ create }).toFile(jpegFile);
    const settings = { ...ON_LOOPBACK, cameras };
    gateway = await TestGateway.create({ profile: "turtlebot4", settings });
    await gateway.addTeam({ ada: { tools: ["snapshot", "observe"] } });
    await Promise.all([robot.start(env), camera.start(env, { jpegFile }, "camera.py")]);
    await gateway.start({ env });
    ada = await gateway.connect("ada");
    await vi.waitUntil(async () => (await detections())?.front, { timeout: 60_000, interval: 200 });
  });
  beforeEach(() => camera.set({ claims: {}, lag: 0, silent: false, sees: [], jpegFile }));
  afterAll(async () => {
    robot.stop();
    camera.stop();
    await gateway.dispose();
    rmSync(folder, { recursive: true });
  });

  const detections = async () => (await ada.call("observe")).result?.detections;
  async function picture(name) {
    const answer = await ada.call("snapshot", { camera: name });
    expect(answer).toMatchObject({ outcome: "succeeded" });
    const { result } = await ada.call("attachment_read", {
      id: answer.result.attachment,
      offset: 0,
    });
    return { ...answer.result, jpeg: Buffer.from(result.data, "base64") };
  }

  test("gives raw and compressed pictures, and is subscribed only meanwhile", async () => {
    const { jpeg } = await picture("front");
    expect([await colourOf(jpeg, 0.2, 0.9), await colourOf(jpeg, 0.8, 0.9)]).toEqual([
      "red",
      "blue",
    ]);
    const rear = await picture("rear");
    expect([rear.width, rear.height, await colourOf(rear.jpeg)]).toEqual([1280, 640, "green"]);
    const subscribers = async () => {
      camera.events.length = 0;
      await camera.set({});
      return (await camera.hears("subscribers")).count;
    };
    await expect.poll(subscribers).toBe(0);
  });

  test("waits out a camera's lag, so that the picture is from after the request", async () => {
    await camera.set({ lag: 0.5 });
    const asked = Date.now();
    const { at } = await picture("front");
    expect(Date.parse(at)).toBeGreaterThanOrEqual(asked);
    expect(Date.now() - Date.parse(at)).toBeGreaterThanOrEqual(499);
  });

  test("a stale, corrupt, huge or absent camera is a fault with its cause, and nothing ends", async () => {
    const pid = cameraProcessOf(gateway.process.pid);
    const broken = join(folder, "broken.jpg");
    writeFileSync(broken, Buffer.from("ffd8ffe000104a46", "hex"));
    for (const [name, settings, cause] of [
      ["front", { lag: 60 }, /"front": \/camera\/color\/image_raw: its stamps are 60\.\d+ s old/],
      ["front", { lag: 0, claims: { height: 49 } }, /it has 9408 bytes, and 64 × 49 of bgr8 needs/],
      ["front", { claims: { width: 2 ** 32 - 1 } }, /is over 40000000 pixels/],
      ["rear", { jpegFile: broken }, /it is corrupt/],
      ["absent", {}, /nothing publishes it as sensor_msgs\/msg\/Image/],
      ["front", { claims: {}, silent: true }, /no picture arrived within 2 s/],
    ]) {
      await camera.set(settings);
      const answer = await ada.call("snapshot", { camera: name });
      expect(answer).toMatchObject({ code: "sensor_fault", reason: has(cause) });
    }
    await expect.poll(detections).toEqual({ front: null, rear: null });
    await camera.set({ silent: false, lag: 60 });
    await picture("unstamped");
    expect(cameraProcessOf(gateway.process.pid)).toBe(pid);
  });

  test("observe has detections with positions, and a watcher hears of its class", async () => {
    const watch = (classes) =>
      ada.send({ to: "perception", type: "goal", body: { watch: true, classes } });
    const answerTo = async (id) => (await ada.hears(({ replyTo }) => replyTo === id)).body;
    expect(await answerTo(await watch("person"))).toMatchObject({ code: "invalid_args" });
    expect(await answerTo(await watch(["Person"]))).toMatchObject({ outcome: "running" });
    await camera.set({ sees: ["chair"] });
    const chair = { class: "chair", score: 0.9, id: "1", position: { x: 2.1, y: 0.5, z: 0.3 } };
    const box = { x: 16, y: 24, width: 10, height: 20 };
    await expect.poll(detections).toEqual({ front: [{ ...chair, box }], rear: [chair] });
    await camera.set({ sees: ["chair", "person"] });
    const { body } = await ada.hears((message) => message.body.event === "detected");
    expect(body).toMatchObject({ class: "person", observation: { pose: { x: 0 } } });
  });

  test("--propose finds them, and doctor takes a picture with each", async () => {
    await camera.set({ sees: ["chair"] });
    const rear = { topic: "camera/color/image_raw", type: "CompressedImage" };
    const wrong = { ...cameras.front.detections, depth: { ...depth, info: "nowhere" } };
    const all = { ...cameras, rear, unstamped: { ...cameras.rear, detections: wrong } };
    const config = loadConfig(profileFile("turtlebot4"), [`cameras=${JSON.stringify(all)}`]);
    const [{ yaml }, findings] = await Promise.all([
      survey(env, "propose-profile", "proposeProfile", { id: "r1", rosArguments: [] }),
      survey(env, "ros-doctor", "checkRos", config, []),
    ]);
    expect(parse(yaml).cameras).toEqual({
      camera_color: {
        topic: "/camera/color/image_raw",
        detections: { topic: "/camera/detections", type: "Detection2DArray" },
      },
      rear: {
        topic: "/rear/image_raw/compressed",
        detections: { topic: "/rear/spatial_detections", type: "Detection3DArray" },
      },
    });
    const ofCameras = findings.filter(({ name }) => /^(camera|detector) /.test(name));
    expect(ofCameras.map(({ name, ok, detail }) => [name, ok, detail])).toEqual([
      ["camera front", true, has(/reliable; a snapshot is 64 × 48/)],
      ["camera rear", false, has(/is sensor_msgs\/msg\/Image, not .*CompressedImage/)],
      ["camera unstamped", true, has(/best effort; a snapshot is 1280 × 640/)],
      ["camera absent", false, "nothing publishes /nowhere"],
      ["detector front", true, has(/it sees chair, with positions/)],
      ["detector unstamped", false, has(/nowhere gives no calibration/)],
    ]);
  });
});
