import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Document, parseDocument } from "yaml";
import { profileFile } from "../config/load.js";
import { TRAJECTORY_ACTION } from "../drivers/devices/ros-arm.js";
import type { Header } from "../drivers/ros2/ros-node.js";
import { armLimitsOf } from "../drivers/urdf/arm-limits.js";
import { outlineOf } from "../drivers/urdf/outline.js";
import { Refusal } from "../protocol/problem.js";
import {
  attempt,
  BATTERY,
  MAP,
  medianOf,
  mountInWords,
  NAVIGATE,
  ODOMETRY,
  type Odometry,
  type Sample,
  SCAN,
  Survey,
  VELOCITIES,
} from "./survey.js";

interface Scan {
  header: Header;
  angle_min: number;
  angle_max: number;
}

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
    const scanTopics = survey.topicsOf([SCAN]);
    const odometryTopic = this.choose("ros.odometry", survey.topicsOf([ODOMETRY]), /\/odom$/);
    if (scanTopics.length === 0 || !odometryTopic) {
      const lacking = odometryTopic ? "LaserScan" : "Odometry";
      const fix = "start the robot, and give this shell its ROS_DOMAIN_ID";
      throw new Refusal("not_found", `nothing on the ROS graph publishes ${lacking}: ${fix}`);
    }
    const commands = survey.topicsOf(VELOCITIES, "subscribers");
    if (!this.choose("ros.cmdVel", commands, /\/cmd_vel(_unstamped)?$/)) {
      this.notes.push("nothing takes velocities: start the base's driver, and set ros.cmdVel");
    }
    const batteryTopic = this.choose("ros.battery", survey.topicsOf([BATTERY]));
    const battery = batteryTopic
      ? survey.sample<{ percentage: number }>(BATTERY, batteryTopic)
      : undefined;
    const odometry = survey.sample<Odometry>(ODOMETRY, odometryTopic);
    const scans = scanTopics.map((topic) => survey.sample<Scan>(SCAN, topic));
    await survey.listen();

    const [frames] = odometry.messages;
    if (!frames) throw new Refusal("sensor_fault", `${odometryTopic} is silent`);
    if (survey.hearsClock) this.set("ros.useSimTime", true);
    if (battery?.messages.some(({ percentage }) => percentage > 1.5)) {
      this.set("ros.batteryFull", 100);
    }
    this.set("base.odometryTimeout", timeoutFor(odometry));
    this.addLidars(scans, frames.child_frame_id);
    this.addFootprint(frames.child_frame_id);
    this.addNavigation(frames.header.frame_id);
    this.addArm();
  }

  /** Sets the likeliest of the names, and notes the others. */
  private choose(setting: string, names: string[], usual = /./): string | undefined {
    const chosen = names.find((name) => usual.test(name)) ?? names[0];
    const others = names.filter((name) => name !== chosen);
    if (chosen) this.set(setting, chosen);
    if (others[0]) this.notes.push(`${setting} is ${chosen}, but could be ${others.join(" or ")}`);
    return chosen;
  }

  private addLidars(scans: Sample<Scan>[], baseFrame: string): void {
    const lidars: Record<string, object> = {};
    const topics: Record<string, string> = {};
    const frames = new Set<string>();
    for (const sample of scans) {
      const {
        topic,
        messages: [scan],
      } = sample;
      if (!scan || frames.has(scan.header.frame_id)) {
        this.notes.push(`${topic} is left out: it is silent, or repeats another lidar`);
        continue;
      }
      const name = topic.slice(1).replaceAll("/", "_");
      frames.add(scan.header.frame_id);
      lidars[name] = { noReturn: "unknown", timeout: timeoutFor(sample) };
      topics[name] = topic;
      const { value, cause } = attempt(() => this.survey.mount(scan.header.frame_id, baseFrame));
      const view = Math.round((Math.abs(scan.angle_max - scan.angle_min) * 180) / Math.PI);
      this.notes.push(
        `${topic} sees ${view}°; ${value ? `it is at ${mountInWords(value)}` : cause}`,
      );
    }
    if (frames.size === 0) throw new Refusal("sensor_fault", "every LaserScan topic is silent");
    this.set("base.lidars", lidars);
    this.set("ros.scans", topics);
    this.notes.push("set a lidar's noReturn to free if no return means open space, as in a hall");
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

  private addNavigation(odomFrame: string): void {
    const { survey } = this;
    if (survey.transforms.lookup("map", odomFrame)) {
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

  /** The graph does not say which joints a controller drives; wheels are the continuous ones. */
  private addArm(): void {
    const { survey } = this;
    const [action] = survey.actionsOf(TRAJECTORY_ACTION);
    if (!action) return;
    const { value: urdf, cause = "the URDF has no joint with limits" } = attempt(() =>
      survey.description.urdf(),
    );
    const hasLimits = (joint: string) =>
      urdf &&
      attempt(() => armLimitsOf(urdf, { joints: [joint], velocities: {}, poses: {} })).value;
    const joints = [...(urdf?.joints.values() ?? [])]
      .filter((joint) => hasLimits(joint.name) && joint.type() !== "continuous")
      .map(({ name }) => name);
    if (joints.length > 0) this.set("arm", { action, joints });
    this.notes.push(
      joints.length > 0
        ? `arm.joints must be exactly those that ${action} drives`
        : `${action} is left out: ${cause}`,
    );
  }
}

/** A scan's age counts from its first ray, so it is two periods old when the next arrives. */
function timeoutFor({ gaps }: Sample): number {
  return Math.min(2, Math.max(0.3, Number((3 * (medianOf(gaps) ?? 1)).toFixed(1))));
}
