"""A robot on rclpy that stands still, with an arm, a dock and a few devices.

It prints what it is asked as JSON lines. A JSON line on its input changes `settings`.
"""

import json
import math
import os
import random
import sys
import threading
import time

import rclpy
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import TransformStamped, Twist
from irobot_create_msgs.action import Dock, Undock
from irobot_create_msgs.msg import HazardDetection, HazardDetectionVector
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, FluidPressure, JointState, LaserScan
from std_msgs.msg import Bool, ColorRGBA, Int64, String
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

JOINTS = ["waist", "shoulder", "elbow", "wrist", "gripper"]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
settings = dict(arm="follows", jointStates=True, dock="docks", door="opens", button=False, ahead=0, nav2=False, tfFrame="laser")
# A driver's habits. `beams` holds [first, last, range], with null for NaN.
settings.update(rangeMax=10.0, beams=[], childFrame="base_link", quaternion=1.0, turnBias=0.0)
# With `relay`, a TurtleBot 4 on Jazzy. With `controllers`, {name: joints, or null if inactive}.
settings.update(relay=False, hazards=[], controllers={}, sweep=0.0, rangeMin=0.1, lifecycle="active")
settings.update(json.loads(sys.argv[1]))
positions = dict.fromkeys(JOINTS, 0.0)
sleepers = []
base = dict(yaw=0.0)
CREATE3 = "_do_not_use/" if settings["relay"] else ""

rclpy.init()
node = rclpy.create_node("device_robot")
# The gateway listens to a hazard with two kinds of QoS, and rclpy warns of the one that does not fit.
node.get_logger().set_level(rclpy.logging.LoggingSeverity.ERROR)


def say(event, **fields):
    # One write, because print's two can be split by a line from the other thread.
    os.write(1, f"{json.dumps(dict(event=event, **fields))}\n".encode())


def stamped(message, frame=""):
    message.header.stamp = (node.get_clock().now() + Duration(seconds=settings["ahead"])).to_msg()
    message.header.frame_id = frame
    return message


def every(seconds, kind, topic, make):
    publisher = node.create_publisher(kind, topic, qos_profile_sensor_data)
    node.create_timer(seconds, lambda: (message := make()) and publisher.publish(message))


def scan():
    ranges = [2 + random.random() / 100 for _ in range(90)]
    for first, last, value in settings["beams"]:
        ranges[first : last + 1] = [math.nan if value is None else float(value)] * (last + 1 - first)
    angles = dict(angle_min=-math.pi, angle_max=math.pi * 88 / 90, angle_increment=math.pi / 45, time_increment=settings["sweep"] / 90)
    return stamped(LaserScan(**angles, range_min=float(settings["rangeMin"]), range_max=float(settings["rangeMax"]), ranges=ranges), "laser")


def odometry():
    message = stamped(Odometry(child_frame_id=settings["childFrame"]), "odom")
    message.pose.pose.orientation.w = settings["quaternion"] * math.cos(base["yaw"] / 2)
    message.pose.pose.orientation.z = settings["quaternion"] * math.sin(base["yaw"] / 2)
    message.twist.twist.angular.z = float(settings["turnBias"])
    return message


def joint_states(names):
    state = JointState(name=names, position=[positions.get(name, 0.0) for name in names])
    return settings["jointStates"] and stamped(state)


def tick():
    while sleepers:
        sleepers.pop().set_result(None)


def next_tick():
    sleepers.append(Future(executor=node.executor))
    return sleepers[-1]


def judge_trajectory(goal):
    """As joint_trajectory_controller does."""
    names, points = goal.trajectory.joint_names, goal.trajectory.points
    is_sound = settings["arm"] != "rejects" and points and len(points[-1].positions) == len(names) and not any(points[-1].velocities)
    return GoalResponse.ACCEPT if is_sound and sorted(names) == sorted(JOINTS) else GoalResponse.REJECT


async def follow(handle):
    trajectory = handle.request.trajectory
    point = trajectory.points[-1]
    goal = dict(zip(trajectory.joint_names, point.positions))
    seconds = point.time_from_start.sec + point.time_from_start.nanosec / 1e9
    say("trajectory", start=positions, goal=goal, seconds=seconds)
    if settings["arm"] == "aborts":
        handle.abort()
        return FollowJointTrajectory.Result(error_code=-4, error_string="path tolerance")
    if settings["arm"] == "is preempted":
        handle.abort()
        return FollowJointTrajectory.Result()
    start, began, share = dict(positions), time.monotonic(), 0
    while share < 1 or settings["arm"] in ("never answers", "ignores a cancel"):
        await next_tick()
        if handle.is_cancel_requested and settings["arm"] != "ignores a cancel":
            say("cancelled", action="arm")
            handle.canceled()
            return FollowJointTrajectory.Result()
        share = min(1, (time.monotonic() - began) / seconds)
        if settings["arm"] == "follows":
            positions.update({name: start[name] + (goal[name] - start[name]) * share for name in goal})
    handle.succeed()
    return FollowJointTrajectory.Result()


def docking(kind, name):
    async def execute(handle):
        say(name)
        while settings["dock"] == "ignores a cancel" or (settings["dock"] in ("searches", "starts late") and not handle.is_cancel_requested):
            await next_tick()
            base["yaw"] += 0.01
        if handle.is_cancel_requested:
            say("cancelled", action=name)
            handle.canceled()
            return kind.Result()
        handle.succeed()
        return kind.Result(is_docked=name == "dock" and settings["dock"] == "docks")

    serve(kind, CREATE3 + name, execute)
    if settings["relay"]:
        relay(kind, name)


def relay(kind, name):
    """As create3_republisher: a cancel that comes before the robot has the goal cancels nothing."""
    client = ActionClient(node, kind, CREATE3 + name, callback_group=rclpy.callback_groups.ReentrantCallbackGroup())

    async def execute(handle):
        if settings["dock"] == "starts late":
            say("relaying")
            while not handle.is_cancel_requested:
                await next_tick()
            handle.canceled()
            client.send_goal_async(handle.request)
            return kind.Result()
        while not client.server_is_ready():
            await next_tick()
        goal = await client.send_goal_async(handle.request)
        answer = goal.get_result_async()
        while not answer.done() and not handle.is_cancel_requested:
            await next_tick()
        if handle.is_cancel_requested:
            goal.cancel_goal_async()
            handle.canceled()
            return kind.Result()
        handle.succeed() if answer.result().status == GoalStatus.STATUS_SUCCEEDED else handle.abort()
        return answer.result().result

    serve(kind, name, execute)


def controller(name, joints):
    """As ros2_control's: an inactive one offers its action and its state, but rejects and is silent."""
    from control_msgs.msg import JointTrajectoryControllerState

    every(0.05, JointTrajectoryControllerState, f"{name}/controller_state", lambda: joints and JointTrajectoryControllerState(joint_names=joints))
    judge = judge_trajectory if joints else lambda _: GoalResponse.REJECT
    serve(FollowJointTrajectory, f"{name}/follow_joint_trajectory", follow, goal_callback=judge)


def serve(kind, name, execute, **more):
    group = rclpy.callback_groups.ReentrantCallbackGroup()
    accept = lambda _: CancelResponse.ACCEPT
    ActionServer(node, kind, name, execute, cancel_callback=accept, callback_group=group, **more)


async def door(request, response):
    say("door", data=request.data)
    while settings["door"] == "hangs":
        await next_tick()
    response.success = settings["door"] == "opens"
    response.message = settings["door"]
    return response


def obey():
    for line in sys.stdin:
        changes = json.loads(line)
        positions.update({name: float(value) for name, value in changes.pop("joints", {}).items()})
        settings.update(changes)
        say("set")
    os._exit(0)


every(0.1, LaserScan, "scan", scan)
every(0.05, Odometry, "odom", odometry)
every(0.5, BatteryState, "battery_state", lambda: BatteryState(percentage=80.0, current=math.nan))
every(0.2, FluidPressure, "pressure", lambda: FluidPressure(fluid_pressure=101325.0))
every(0.05, Bool, "button", lambda: Bool(data=settings["button"]))
every(0.2, HazardDetectionVector, CREATE3 + "hazard_detection", lambda: HazardDetectionVector(detections=[HazardDetection(type=t) for t in settings["hazards"]]))
# Two publishers, in an order that is not the controller's.
every(0.05, JointState, "joint_states", lambda: joint_states(["wrist", "wheel", "elbow", "waist", "shoulder"]))
every(0.05, JointState, "joint_states", lambda: joint_states(["gripper"]))
node.create_publisher(Clock, "/clock", 1)  # Advertised, and never ticked.
node.create_timer(0.025, tick)

mount = stamped(TransformStamped(child_frame_id=settings["tfFrame"]), "base_link")
mount.transform.translation.x = 0.05
mount.transform.rotation.w = 1.0
node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
with open(settings["urdfFile"]) as urdf:
    node.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf.read()))
node.create_publisher(String, "label", LATCHED).publish(String(data="货架 7"))

node.create_subscription(Twist, "cmd_vel", lambda _: say("cmd_vel"), 10)
node.create_subscription(ColorRGBA, "light", lambda m: say("light", rgba=[m.r, m.g, m.b, m.a]), 10)
node.create_subscription(Int64, "count", lambda m: say("count", data=m.data), 10)
node.create_subscription(JointState, "lists", lambda m: say("lists", name=m.name, position=list(m.position)), 10)
node.create_service(SetBool, "door", door, callback_group=rclpy.callback_groups.ReentrantCallbackGroup())
for entry in settings["controllers"].items():
    controller(*entry)
if not settings["controllers"]:
    serve(FollowJointTrajectory, "arm_controller/follow_joint_trajectory", follow, goal_callback=judge_trajectory)
docking(Dock, "dock")
docking(Undock, "undock")
if settings["nav2"]:
    # As Nav2 comes: its velocities go straight to the base.
    serve(NavigateToPose, "navigate_to_pose", lambda _: NavigateToPose.Result())
    node.create_publisher(Twist, "cmd_vel", 10)
    node.create_service(GetState, "~/get_state", lambda *_: GetState.Response(current_state=State(label=settings["lifecycle"])))

threading.Thread(target=obey, daemon=True).start()
say("ready")
rclpy.spin(node)
