"""A robot that shares no code with Interlock, and holds its last command for ever.

It takes its options as one JSON argument, commands as JSON lines on stdin, and writes events as
JSON lines on stdout. robot.js wraps it.
"""
import json
import math
import os
import queue
import sys
import threading
import time
from array import array
from collections import deque

import numpy
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from walker import Walker

PERIOD = 0.05
BEAMS = 360
ROOM_RADIUS = 8.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DEFAULTS = {
    "namespace": "",
    "cmdVel": "cmd_vel",
    "stamped": False,
    "simTime": False,
    # By topic: [x, y, yaw, upside down].
    "lidars": {"scan": [0, 0, 0, False]},
    # "working", "silent", "frozen" (the same message again) or "stuck" (new stamps, old ranges).
    "lidar": "working",
    # A real driver whose habits the scans take on: a key of DRIVERS.
    "driver": "plain",
    "odometry": True,
    # Circles of [x, y, radius], in odometry.
    "obstacles": [],
    # People, each as {"route": [[x, y], [x, y]], "speed"}.
    "people": [],
    # The speed and the turn speed below which the motors do not turn.
    "deadBand": [0, 0],
    # Seconds until a command takes effect.
    "latency": 0,
    # Odometry's error, as a share of the motion. The transform from the map makes up for it.
    "drift": 0,
    # The standard deviation of a range in metres, and the share of beams that are lost.
    "noise": 0.002,
    "lostBeams": 0,
    # The lidars scan on one tick in so many.
    "scanEvery": 1,
    # Whether each tick emits the true pose, and the circles of the obstacles and the people.
    "truth": False,
    # The origin of odometry in the map, as [x, y]; None for a robot that is not localised.
    "odomInMap": None,
    "battery": None,
    # Seconds for which Nav2 remembers a transform. It is 10 in the real one.
    "tfBuffer": 0.5,
    # How many of the next cancels Nav2 does not act on.
    "lostCancels": 0,
    # None, "drive" (straight ahead until it is there), "abort", "preempt" (abort with an empty
    # result), "reject" or "lie" (succeed without moving).
    "nav2": None,
}
# The first beam's angle, the way of the sweep, the range limits, the reach and a missing return.
DRIVERS = {
    "plain": (0.0, 1, 0.05, 20.0, 20.0, math.inf),
    "LDS-01": (0.0, 1, 0.12, 3.5, 3.5, 0.0),
    "LDS-02": (0.01, 1, 0.0, 100.0, 6.0, math.nan),
    "RPLidar": (-math.pi, 1, 0.05, 6.0, 6.0, math.inf),
    "clockwise": (math.pi, -1, 0.05, 20.0, 20.0, math.inf),
}
# These stamp a scan after its sweep, which takes this many seconds.
STAMPED_AFTER = {"LDS-01": PERIOD, "LDS-02": PERIOD}


def emit(event, **fields):
    print(json.dumps({"event": event, "at": time.monotonic() * 1000, **fields}), flush=True)


def moved(pose, metres, radians):
    x, y, yaw = pose
    return x + metres * math.cos(yaw), y + metres * math.sin(yaw), yaw + radians


class Robot(Node):
    def __init__(self, options):
        super().__init__("test_robot", namespace=options["namespace"], enable_rosout=False)
        self.options = options
        self.x = self.y = self.yaw = self.linear = self.angular = 0.0
        self.started = self.moved = time.monotonic()
        self.random = numpy.random.default_rng(1)
        self.measured, self.delayed, self.ticks = (0.0, 0.0, 0.0), deque(), 0
        self.people = [Walker(**person, random=self.random) for person in options["people"]]
        self.commands = queue.SimpleQueue()
        self.last_scans, self.flags, self.sleepers = {}, {}, []

        sensor = qos_profile_sensor_data
        self.scans = {t: self.create_publisher(LaserScan, t, sensor) for t in options["lidars"]}
        self.odom = self.create_publisher(Odometry, "odom", 10)
        self.tf = self.create_publisher(TFMessage, "/tf", 10)
        self.battery = self.create_publisher(BatteryState, "battery_state", sensor)
        self.sim_clock = self.create_publisher(Clock, "/clock", sensor)
        self.twist_type = TwistStamped if options["stamped"] else Twist
        self.plug(True)
        self.create_subscription(DiagnosticArray, "/diagnostics", self.on_diagnostics, 10)
        self.publish_mounts()
        self.map = self.create_publisher(OccupancyGrid, "map", LATCHED)
        self.publish_map(200 * 200)
        if options["nav2"]:
            self.nav_velocity = self.create_publisher(self.twist_type, "nav2_cmd_vel", 10)
            self.nav = ActionServer(
                self, NavigateToPose, "navigate_to_pose", self.navigate,
                goal_callback=self.on_goal, cancel_callback=self.on_cancel,
                callback_group=ReentrantCallbackGroup())
        self.create_timer(PERIOD, self.tick)
        self.wake = self.create_guard_condition(self.obey)

    def stamp(self):
        now = 100 + time.monotonic() - self.started if self.options["simTime"] else time.time()
        return Time(sec=int(now), nanosec=int(now % 1 * 1e9))

    def link(self, parent, child, x, y, yaw=0.0, upside_down=False):
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id, link.header.stamp = parent, self.stamp()
        link.transform.translation.x, link.transform.translation.y = float(x), float(y)
        q, cos, sin = link.transform.rotation, math.cos(yaw / 2), math.sin(yaw / 2)
        q.x, q.y, q.z, q.w = (cos, sin, 0.0, 0.0) if upside_down else (0.0, 0.0, sin, cos)
        return link

    def publish_mounts(self):
        links = [self.link("base_footprint", "base_link", 0, 0)]
        for topic, mount in self.options["lidars"].items():
            links.append(self.link("base_link", f"{topic}_link", *mount))
        self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=links))

    def plug(self, plugged):
        """Unplugged, it hears no velocity, and drives on."""
        if plugged:
            self.base = self.create_subscription(
                self.twist_type, self.options["cmdVel"], self.on_command, 10)
        else:
            self.destroy_subscription(self.base)

    def publish_map(self, cells):
        grid = OccupancyGrid(data=array("b", [0] * cells))
        grid.header.frame_id = "map"
        grid.info.width, grid.info.height, grid.info.resolution = 200, 200, 0.1
        grid.info.origin.position.x = grid.info.origin.position.y = -10.0
        self.map.publish(grid)

    def on_command(self, message, info):
        # Timed by when DDS received it, which on a busy machine is well before Python gets to it.
        at = (info["received_timestamp"] - time.time_ns() + time.monotonic_ns()) / 1e6
        twist = message.twist if self.options["stamped"] else message
        stamp = message.header.stamp.sec if self.options["stamped"] else None
        emit("command", at=at, linear=twist.linear.x, angular=twist.angular.z, stamp=stamp)
        asked = zip((twist.linear.x, twist.angular.z), self.options["deadBand"])
        speeds = [0.0 if abs(speed) < least else speed for speed, least in asked]
        self.delayed.append((time.monotonic() + self.options["latency"], speeds))
        self.move()

    def on_diagnostics(self, message):
        emit("diagnostics", statuses={
            s.name: {"level": s.level[0], "message": s.message} for s in message.status})

    def move(self):
        now = time.monotonic()
        while self.delayed and self.delayed[0][0] <= now:
            due, speeds = self.delayed.popleft()
            self.roll(due)
            self.linear, self.angular = speeds
        self.roll(now)

    def roll(self, until):
        seconds, self.moved = until - self.moved, until
        metres, radians, scale = self.linear * seconds, self.angular * seconds, 1 + self.options["drift"]
        self.x, self.y, self.yaw = moved((self.x, self.y, self.yaw), metres, radians)
        self.measured = moved(self.measured, metres * scale, radians * scale)

    def odometry_in_map(self):
        (x, y, yaw), (left, bottom) = self.measured, self.options["odomInMap"]
        cos, sin = math.cos(self.yaw - yaw), math.sin(self.yaw - yaw)
        return left + (self.x - cos * x + sin * y), bottom + (self.y - sin * x - cos * y), self.yaw - yaw

    def circles(self):
        return self.options["obstacles"] + [person.circle for person in self.people]

    def tick(self):
        self.move()
        options = self.options
        for person in self.people:
            person.walk(PERIOD, (self.x, self.y))
        if options["truth"]:
            emit("truth", x=self.x, y=self.y, yaw=self.yaw, circles=self.circles())
        if options["simTime"]:
            self.sim_clock.publish(Clock(clock=self.stamp()))
        if options["odomInMap"]:
            self.tf.publish(TFMessage(transforms=[self.link("map", "odom", *self.odometry_in_map())]))
        if options["odometry"]:
            self.publish_odometry()
        if options["battery"] is not None:
            self.battery.publish(BatteryState(percentage=float(options["battery"])))
        if self.ticks % options["scanEvery"] == 0:
            self.publish_scans()
        self.ticks += 1
        sleepers, self.sleepers = self.sleepers, []
        for future in sleepers:
            future.set_result(None)

    def publish_scans(self):
        lidar = self.options["lidar"]
        for topic, publisher in self.scans.items():
            if lidar == "working":
                self.last_scans[topic] = self.scan(topic)
            if lidar == "stuck":
                self.last_scans[topic].header.stamp = self.stamp()
            if lidar != "silent":
                publisher.publish(self.last_scans[topic])

    def publish_odometry(self):
        odometry = Odometry(child_frame_id="base_footprint")
        odometry.header.frame_id, odometry.header.stamp = "odom", self.stamp()
        pose, twist = odometry.pose.pose, odometry.twist.twist
        pose.position.x, pose.position.y, yaw = self.measured
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = self.linear, self.angular
        self.odom.publish(odometry)

    def scan(self, topic):
        ahead, left, yaw, upside_down = self.options["lidars"][topic]
        x = self.x + ahead * math.cos(self.yaw) - left * math.sin(self.yaw)
        y = self.y + ahead * math.sin(self.yaw) + left * math.cos(self.yaw)
        first, way, range_min, range_max, reach, missing = DRIVERS[self.options["driver"]]
        count = int(self.random.integers(220, 250)) if self.options["driver"] == "LDS-02" else BEAMS
        step = way * 2 * math.pi / count
        beams = first + numpy.arange(count) * step
        angles = self.yaw + yaw + (-beams if upside_down else beams)
        ranges = numpy.full(count, numpy.inf)
        # The room is a circle seen from inside, and an obstacle is one seen from outside.
        for (cx, cy, radius), side in [([0, 0, ROOM_RADIUS], 1)] + [(o, -1) for o in self.circles()]:
            along = (cx - x) * numpy.cos(angles) + (cy - y) * numpy.sin(angles)
            square = along**2 - (cx - x) ** 2 - (cy - y) ** 2 + radius**2
            hit = along + side * numpy.sqrt(numpy.maximum(square, 0))
            ranges = numpy.where((square > 0) & (hit > 0), numpy.minimum(ranges, hit), ranges)
        ranges += self.random.normal(0, self.options["noise"], count)
        if self.options["lostBeams"]:
            ranges[self.random.random(count) < self.options["lostBeams"]] = numpy.inf
        ranges[ranges > reach] = missing
        scan = LaserScan(
            angle_min=first, angle_max=float(beams[-1]), angle_increment=step,
            time_increment=STAMPED_AFTER.get(self.options["driver"], 0) / count,
            range_min=range_min, range_max=range_max, ranges=array("f", ranges.astype("f").tobytes()))
        scan.header.frame_id, scan.header.stamp = f"{topic}_link", self.stamp()
        return scan

    def on_goal(self, _goal):
        return GoalResponse.REJECT if self.options["nav2"] == "reject" else GoalResponse.ACCEPT

    def on_cancel(self, _goal):
        if self.options["lostCancels"] > 0:
            self.options["lostCancels"] -= 1
            return CancelResponse.REJECT
        emit("cancel")
        return CancelResponse.ACCEPT

    async def navigate(self, handle):
        goal = handle.request.pose
        emit("goal", frame=goal.header.frame_id, x=goal.pose.position.x, y=goal.pose.position.y)
        if self.options["nav2"] in ("abort", "preempt"):
            handle.abort()
            return NavigateToPose.Result(error_code=208 if self.options["nav2"] == "abort" else 0)
        target = goal.pose.position.x - (self.options["odomInMap"] or [0])[0]
        while self.options["nav2"] == "drive" and self.x < target and not handle.is_cancel_requested:
            # As on Humble, a goal that is not in the map is transformed at its stamp for each plan.
            stamp, now = (t.sec + t.nanosec / 1e9 for t in (goal.header.stamp, self.stamp()))
            if goal.header.frame_id != "map" and stamp and now - stamp > self.options["tfBuffer"]:
                handle.abort()
                return NavigateToPose.Result()
            message = self.twist_type()
            # Faster than any profile allows, so that a test can see the guard's hand.
            getattr(message, "twist", message).linear.x = 2.0
            self.nav_velocity.publish(message)
            self.sleepers.append(Future(executor=self.executor))
            await self.sleepers[-1]
        handle.canceled() if handle.is_cancel_requested else handle.succeed()
        return NavigateToPose.Result()

    def obey(self):
        while not self.commands.empty():
            command = self.commands.get()
            self.move()
            self.options.update(command.get("set", {}))
            if "hold" in command:
                self.linear = float(command["hold"])
            for topic, value in command.get("flags", {}).items():
                if topic not in self.flags:
                    self.flags[topic] = self.create_publisher(Bool, topic, LATCHED)
                self.flags[topic].publish(Bool(data=value))
            if "plugged" in command:
                self.plug(command["plugged"])
            if "mapCells" in command:
                self.publish_map(command["mapCells"])
            if "stray" in command:
                self.stray = Node(command["stray"], enable_rosout=False)
                self.stray.create_publisher(self.twist_type, self.options["cmdVel"], 10)
            if command.get("endNav2"):
                self.nav.destroy()
            if "call" in command:
                self.call(command["call"])
            emit("done", id=command["id"], x=self.x, y=self.y, yaw=self.yaw, linear=self.linear,
                 publishers=self.count_publishers(self.resolve_topic_name(self.options["cmdVel"])),
                 services=[name for name, _ in self.get_service_names_and_types()])

    def call(self, service):
        client = self.create_client(Trigger, service)
        client.wait_for_service(5)
        client.call_async(Trigger.Request()).add_done_callback(
            lambda answer: emit("answer", success=answer.result().success))


def read_commands(robot):
    for line in sys.stdin:
        robot.commands.put(json.loads(line))
        robot.wake.trigger()
    os._exit(0)


rclpy.init(args=[])
robot = Robot({**DEFAULTS, **json.loads(sys.argv[1])})
threading.Thread(target=read_commands, args=[robot], daemon=True).start()
emit("ready")
rclpy.spin(robot)
