import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Document, parseDocument } from "yaml";
import { profileFile } from "../config/load.js";
import { type Config, configSchema } from "../config/schema.js";
import { JointStates } from "../drivers/devices/joint-states.js";
import { TRAJECTORY_ACTION } from "../drivers/devices/ros-arm.js";
import { rosStowCheck } from "../drivers/devices/ros-peripherals.js";
import { HIDDEN_GRAPH_FIX, hiddenGraphCause } from "../drivers/ros2/discovery.js";
import type { LaserScan } from "../drivers/ros2/messages.js";
import { framesOf, SURELY_PERCENT } from "../drivers/ros2/readings.js";
import { frameOf } from "../drivers/ros2/transforms.js";
import * as wire from "../drivers/ros2/wire-types.js";
import { outlineOf } from "../drivers/urdf/outline.js";
import { systemClock } from "../protocol/clock.js";
import type { Finding } from "../protocol/finding.js";
import { Refusal } from "../protocol/problem.js";
import { MAX_MASKS } from "../protocol/profile.js";
import { checkStowed } from "./arm-checks.js";
import { ArmController } from "./arm-controllers.js";
import { BaseChecks } from "./base-checks.js";
import { cluesOf, proposeKind } from "./base-kind.js";
import { findPosts } from "./own-parts.js";
import { proposeArm } from "./propose-arm.js";
import { proposeCameras } from "./propose-cameras.js";
import { DepthProposal } from "./propose-depth.js";
import { Recording } from "./recording.js";
import { scansOf } from "./replay.js";
import {
  attempt,
  BATTERY,
  MAP,
  mountInWords,
  NAVIGATE,
  nameAfter,
  ODOMETRY,
  type Sample,
  SCAN,
  Survey,
  VELOCITIES,
} from "./survey.js";
import { odometryArrivals, scanArrivals, timeoutOf } from "./timing.js";

export interface ProposalOptions {
  id: string;
  urdfFile?: string;
  rosArguments: string[];
}

/** The generic profile, changed to fit the running robot, and what a person must still check. */
export async function proposeProfile({ id, urdfFile, rosArguments }: ProposalOptions) {
  const survey = await Survey.open({ rosArguments, useSimTime: false, urdfFile });
  try {
    const proposal = new Proposal(survey);
    proposal.set("robot.id", id);
    if (urdfFile) {
      // A file that was asked for must be readable.
      survey.description.urdf();
      proposal.set("urdfFile", resolve(urdfFile));
    }
    await survey.listen();
    await proposal.fill();
    return { yaml: proposal.document.toString(), notes: proposal.notes };
  } finally {
    survey.ros.close();
  }
}

class Proposal {
  readonly document: Document = parseDocument(readFileSync(profileFile("diff-drive"), "utf8"));
  readonly notes = [
    "it is watch-only until you remove robot.watchOnly",
    "base.maxSpeed and base.acceleration are cautious guesses: nothing on the graph states them",
  ];

  constructor(private readonly survey: Survey) {
    this.document.commentBefore = " Proposed from a running robot. Check every number.";
  }

  set(path: string, value: unknown): void {
    this.document.setIn(path.split("."), this.document.createNode(value, { flow: true }));
  }

  async fill(): Promise<void> {
    const { survey } = this;
    const hidden = hiddenGraphCause();
    if (hidden) throw new Refusal("unavailable", `${hidden}: ${HIDDEN_GRAPH_FIX}`);
    const scanTopics = survey.topicsOf([SCAN]);
    const odometryTopic = this.choose("ros.odometry", survey.topicsOf([ODOMETRY]), /\/odom$/);
    const depth = new DepthProposal(survey, this);
    if ((scanTopics.length === 0 && !depth.hasCandidates) || !odometryTopic) {
      const lacking = odometryTopic ? "LaserScan, PointCloud2 or a depth image" : "Odometry";
      const fix =
        "start the robot, and give this shell its ROS_DOMAIN_ID and any ROS_DISCOVERY_SERVER";
      throw new Refusal("not_found", `nothing on the ROS graph publishes ${lacking}: ${fix}`);
    }
    const commands = survey.topicsOf(VELOCITIES, "subscribers");
    if (!this.choose("ros.cmdVel", commands, /\/cmd_vel(_unstamped)?$/)) {
      this.notes.push("nothing takes velocities: start the base's driver, and set ros.cmdVel");
    }
    const batteryTopic = this.choose("ros.battery", survey.topicsOf([BATTERY]));
    if (survey.hearsClock) {
      this.set("ros.useSimTime", true);
      survey.ros.followSimTime();
    }
    const battery = batteryTopic ? survey.sample(wire.BATTERY_PERCENTAGE, batteryTopic) : undefined;
    const odometry = survey.sample(wire.ODOMETRY, odometryTopic);
    const scans = scanTopics.map((topic) => survey.sample(wire.LASER_SCAN, topic));
    const joints = new JointStates(
      survey.ros,
      { joints: [], jointStates: "joint_states" },
      systemClock,
    );
    const controllers = survey
      .actionsOf(TRAJECTORY_ACTION)
      .map((action) => new ArmController(survey, action));
    let recording = this.record(scanTopics);
    await survey.listen();
    let endedAt = systemClock.monotonic();

    const [firstOdometry] = odometry.messages;
    if (!firstOdometry) throw new Refusal("sensor_fault", `${odometryTopic} is silent`);
    if (battery?.messages.some((percentage) => percentage > SURELY_PERCENT))
      this.set("ros.batteryFull", 100);
    this.set("base.odometryTimeout", timeoutOf(odometry, odometryArrivals(recording.readings)));
    const baseFrame = framesOf(firstOdometry).base;
    const hasLidar = this.addLidars(scans, recording);
    const hasOthers = depth.choose(recording.sensors, baseFrame);
    if (!hasLidar && !depth.hasDepth) {
      const causes = this.notes.filter((note) => note.includes(" is left out: "));
      throw new Refusal("sensor_fault", `no lidar or depth sensor works: ${causes.join("; ")}`);
    }
    if (hasOthers) depth.write(hasLidar);
    this.addFootprint(baseFrame);
    this.addKind(baseFrame, recording);
    this.addMasks(recording);
    this.addNavigation(recording);
    this.addArm(controllers);
    this.addCameras();
    this.checkArm(joints, recording, endedAt);
    if (hasOthers) {
      // Depth readings depend on the settings chosen so far, so they need a second recording.
      recording = new Recording(survey, this.config);
      await survey.listen();
      endedAt = systemClock.monotonic();
      depth.write(hasLidar, recording);
    }
    this.noteFaults(new BaseChecks(survey, this.config, recording, endedAt).sensors());
  }

  /** The profile so far, as the gateway would read it. */
  private get config(): Config {
    return configSchema.parse(this.document.toJS());
  }

  /**
   * Records with every scan topic as a lidar and with the map frame, to see what the robot offers.
   */
  private record(scanTopics: string[]): Recording {
    // The config schema refuses a profile that has no sensor at all.
    if (scanTopics.length > 0) this.setLidars(scanTopics.map((topic) => ({ topic })));
    const { config } = this;
    return new Recording(this.survey, { ...config, base: { ...config.base, frame: "map" } });
  }

  private setLidars(lidars: { topic: string; timeout?: number }[]): void {
    const byName = (value: (lidar: (typeof lidars)[number]) => unknown) =>
      Object.fromEntries(lidars.map((lidar) => [nameAfter(lidar.topic), value(lidar)]));
    this.set(
      "base.lidars",
      byName(({ timeout }) => ({ noReturn: "unknown", timeout })),
    );
    this.set(
      "ros.scans",
      byName(({ topic }) => topic),
    );
  }

  /** What `doctor` would say against the proposed profile. */
  private noteFaults(findings: Finding[]): void {
    for (const { name, detail, fix } of findings) {
      if (fix) this.notes.push(`${name}: ${detail}; ${fix}`);
    }
  }

  /** Sets the likeliest of the names, and notes the others. */
  private choose(setting: string, names: string[], usual = /./): string | undefined {
    const chosen = names.find((name) => usual.test(name)) ?? names[0];
    const others = names.filter((name) => name !== chosen);
    if (chosen) this.set(setting, chosen);
    if (others[0]) this.notes.push(`${setting} is ${chosen}, but could be ${others.join(" or ")}`);
    return chosen;
  }

  /** Adds a lidar for each usable scan topic, and returns whether there is any. */
  private addLidars(scans: Sample<LaserScan>[], { readings }: Recording): boolean {
    const lidars: { topic: string; timeout: number }[] = [];
    const frames = new Set<string>();
    for (const sample of scans) {
      const { topic } = sample;
      const [scan] = sample.messages;
      if (!scan || frames.has(frameOf(scan.header.frame_id))) {
        this.notes.push(`${topic} is left out: it is silent, or repeats another lidar`);
        continue;
      }
      frames.add(frameOf(scan.header.frame_id));
      const name = nameAfter(topic);
      lidars.push({ topic, timeout: timeoutOf(sample, scanArrivals(readings, name)) });
      const mount = scansOf(readings, name).at(-1)?.mount;
      const radians = Math.abs(scan.angle_increment) * (scan.ranges.length - 1);
      const view = `${topic} sees ${Math.round((radians * 180) / Math.PI)}°`;
      this.notes.push(mount ? `${view}; it is at ${mountInWords(mount)}` : view);
      if (scan.range_min === 0) {
        this.notes.push(
          `${topic} states no least range: raise base.margin until it covers the lidar's blind ring, which is 0.16 m on an LDS-02`,
        );
      }
    }
    this.setLidars(lidars);
    if (lidars.length === 0) return false;
    this.notes.push("set a lidar's noReturn to free if no return means open space, as in a hall");
    return true;
  }

  private addMasks({ readings }: Recording): void {
    const { base } = this.config;
    const masks = Object.keys(base.lidars)
      .flatMap((lidar) => findPosts(scansOf(readings, lidar), base))
      .slice(0, MAX_MASKS);
    if (masks.length === 0) return;
    this.set("base.masks", masks);
    this.notes.push(
      `base.masks hides ${masks.length} thin things at the robot from the guard: remove any that is not part of it, such as a chair's leg`,
    );
  }

  private addFootprint(baseFrame: string): void {
    const { value, cause } = attempt(() => outlineOf(this.survey.description.urdf(), baseFrame));
    if (value) this.set("base.footprint", value);
    this.notes.push(
      value
        ? "base.footprint is the box around the URDF's collision shapes: add what the robot carries"
        : `base.footprint is a guess, so measure it: ${cause}`,
    );
  }

  private addKind(baseFrame: string, { readings }: Recording): void {
    const clues = cluesOf(this.survey, baseFrame, readings);
    const { settings, notes } = proposeKind(this.config.base, clues);
    for (const [key, value] of Object.entries(settings)) this.set(`base.${key}`, value);
    this.notes.push(...notes);
  }

  private addNavigation({ readings }: Recording): void {
    const { survey } = this;
    if (readings.some(({ localization }) => localization)) {
      this.set("base.frame", "map");
      this.choose(
        "ros.map",
        survey.topicsOf([MAP]).filter((name) => !name.includes("costmap")),
      );
    }
    const [action] = survey.actionsOf(NAVIGATE);
    if (!action) return;
    this.set("ros.nav2", { action });
    this.notes.push("start Nav2 with nav2.launch.py, so that its velocities pass the guard");
  }

  private addCameras(): void {
    const { cameras, notes } = proposeCameras(this.survey);
    for (const [name, camera] of Object.entries(cameras)) this.set(`cameras.${name}`, camera);
    this.notes.push(...notes);
  }

  private addArm(controllers: ArmController[]): void {
    const { arm, notes } = proposeArm(controllers, () => this.survey.description.urdf());
    if (arm) this.set("arm", arm);
    this.notes.push(...notes);
  }

  private checkArm(joints: JointStates, { sensors }: Recording, endedAt: number): void {
    const { arm, base } = this.config;
    if (!arm) return;
    // The joint states are judged as of the moment that the listening ended.
    const clock = { ...systemClock, monotonic: () => endedAt };
    const stow = rosStowCheck({ arm, base }, joints, this.survey.description, sensors, clock);
    this.notes.push(
      "the base moves only while the arm is inside base.footprint: add a pose that stows it to arm.poses",
    );
    this.noteFaults([checkStowed(stow, arm)]);
  }
}
