"""A two-wheeled robot in MuJoCo, behind rclpy, in real time. It shares no code with Interlock.

Its one argument is the room, as JSON. For each line on stdin it prints the truth as a JSON line.
"""
import json
import math
import os
import sys
import threading
import time
from array import array

import mujoco
import numpy
import rclpy
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from tf2_msgs.msg import TFMessage

STEP, TICK = 0.005, 0.025
WHEEL, TRACK = 0.05, 0.28
ACCELERATION, TURN_ACCELERATION = 1.5, 4.0
LIDAR, BEAMS = (0.0, 0.0, 0.18), 360
# A RealSense D435's field of view and blind zone, on an image small enough to ray-cast.
CAMERA, TILT, WIDTH, HEIGHT, FOCAL, BLIND = (0.12, 0.0, 0.45), math.radians(20), 96, 56, 50.5, 0.28
WORLD_ONLY = numpy.array([1, 0, 0, 0, 0, 0], numpy.uint8)


def box(name, left, bottom, right, top, low, high):
    centre = f"{(left + right) / 2} {(bottom + top) / 2} {(low + high) / 2}"
    size = f"{(right - left) / 2} {(top - bottom) / 2} {(high - low) / 2}"
    return f'<geom name="{name}" type="box" pos="{centre}" size="{size}"/>'


def model_of(room):
    left, bottom, right, top = room["walls"]
    a, b, c, d = room["pit"]
    slabs = [(left, bottom, a, top), (c, bottom, right, top), (a, bottom, c, b), (a, d, c, top)]
    walls = [(left - .1, bottom, left, top), (right, bottom, right + .1, top),
             (left, bottom - .1, right, bottom), (left, top, right, top + .1)]
    geoms = [box(f"floor {i}", *slab, -.5, 0) for i, slab in enumerate(slabs)]
    geoms += [box("pit", a, b, c, d, -.5, -.4)]
    geoms += [box(f"wall {i}", *wall, 0, 2.5) for i, wall in enumerate(walls)]
    geoms += [box(f"box {i}", *low["at"], 0, low["height"]) for i, low in enumerate(room["boxes"])]
    for i, table in enumerate(room["tables"]):
        (a, b, c, d), height = table["at"], table["height"]
        geoms += [box(f"table {i}", a, b, c, d, height, height + .03)]
        geoms += [box(f"leg {i} {x} {y}", x, y, x + .04, y + .04, 0, height)
                  for x in (a + .03, c - .07) for y in (b + .03, d - .07)]
    wheels = "".join(
        f'<body pos="0 {y} {WHEEL}"><joint name="{name}" axis="0 1 0" armature="0.01"/>'
        f'<geom size="{WHEEL}" mass="0.3" friction="1.5"/></body>'
        for name, y in (("left", TRACK / 2), ("right", -TRACK / 2)))
    casters = "".join(
        f'<geom pos="{x} 0 0.0205" size="0.02" mass="0.1" condim="1" priority="1"/>'
        for x in (.17, -.17))
    x, y = room["start"]
    return mujoco.MjModel.from_xml_string(f"""<mujoco>
      <option timestep="{STEP}" integrator="implicitfast" cone="elliptic" impratio="10"/>
      <default><default class="robot"><geom group="1"/></default></default>
      <worldbody>{"".join(geoms)}
        <body name="base" pos="{x} {y} 0" childclass="robot"><freejoint/>{wheels}{casters}
          <geom type="box" pos="0 0 0.08" size="0.21 0.165 0.05" mass="10"/>
          <geom type="box" pos="0 0 0.305" size="0.21 0.165 0.175" mass="1"/>
        </body>
      </worldbody>
      <actuator><velocity joint="left" kv="5"/><velocity joint="right" kv="5"/></actuator>
    </mujoco>""")


def link(parent, child, position, quaternion, stamp):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = parent, stamp
    t, q = message.transform.translation, message.transform.rotation
    (t.x, t.y, t.z), (q.w, q.x, q.y, q.z) = map(float, position), map(float, quaternion)
    return message


def turned(yaw):
    return math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)


class Robot:
    def __init__(self, room):
        self.room, self.model = room, model_of(room)
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)
        self.names = [self.model.geom(i).name for i in range(self.model.ngeom)]
        self.random = numpy.random.default_rng(1)
        self.wanted, self.speeds = numpy.zeros(2), numpy.zeros(2)
        self.odometry, self.angles = numpy.zeros(3), numpy.zeros(2)
        self.contacts, self.touching, self.overruns = [], set(), 0

        self.node = node = rclpy.create_node("mujoco", enable_rosout=False)
        sensor = qos_profile_sensor_data
        self.scan = node.create_publisher(LaserScan, "scan", sensor)
        self.image = node.create_publisher(Image, "camera/depth/image_rect_raw", sensor)
        self.info = node.create_publisher(CameraInfo, "camera/depth/camera_info", sensor)
        self.odom = node.create_publisher(Odometry, "odom", 10)
        self.tf = node.create_publisher(TFMessage, "/tf", 10)
        node.create_subscription(Twist, "cmd_vel", self.on_command, 1)

        sin, cos = math.sin(TILT), math.cos(TILT)
        optical, quaternion = numpy.array([[0, -sin, cos], [-1, 0, 0], [0, -cos, -sin]]), numpy.zeros(4)
        mujoco.mju_mat2Quat(quaternion, optical.flatten())
        stamp = node.get_clock().now().to_msg()
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=[
            link("base_footprint", "laser", LIDAR, turned(0), stamp),
            link("base_footprint", "camera_depth_optical_frame", CAMERA, quaternion, stamp)]))
        u, v = numpy.meshgrid(numpy.arange(WIDTH) - WIDTH / 2 + .5, numpy.arange(HEIGHT) - HEIGHT / 2 + .5)
        pixels = numpy.stack([u.ravel(), v.ravel(), numpy.full(u.size, FOCAL)], 1)
        pixels /= numpy.linalg.norm(pixels, axis=1, keepdims=True)
        self.pixels, self.depth_per_metre = pixels @ optical.T, pixels[:, 2]
        bearings = numpy.arange(BEAMS) * 2 * math.pi / BEAMS
        self.beams = numpy.stack([numpy.cos(bearings), numpy.sin(bearings), 0 * bearings], 1)

    def on_command(self, twist):
        self.wanted = numpy.array([twist.linear.x, twist.angular.z])

    def pose(self):
        x, y, _, w, _, _, z = self.data.qpos[:7]
        return x, y, 2 * math.atan2(z, w)

    def roll(self):
        most = numpy.array([ACCELERATION, TURN_ACCELERATION]) * TICK
        self.speeds += numpy.clip(self.wanted - self.speeds, -most, most)
        self.data.ctrl[:] = (self.speeds[0] + numpy.array([-1, 1]) * self.speeds[1] * TRACK / 2) / WHEEL
        touching = set()
        for _ in range(round(TICK / STEP)):
            mujoco.mj_step(self.model, self.data)
            touching.update(self.names[geom] for geom in self.data.contact.geom.flat)
        touching = {name for name in touching if name and not name.startswith("floor")}
        if self.is_over_pit():
            touching.add("the pit's edge")
        self.contacts += sorted(touching - self.touching)
        self.touching = touching
        # Odometry is the wheels' own, so it drifts as they slip.
        left, right = (self.data.qpos[7:9] - self.angles) * WHEEL
        self.angles = self.data.qpos[7:9].copy()
        ahead, turn = (left + right) / 2, (right - left) / TRACK
        heading = self.odometry[2] + turn / 2
        self.odometry += [ahead * math.cos(heading), ahead * math.sin(heading), turn]
        return ahead / TICK, turn / TICK

    def is_over_pit(self):
        x, y, yaw = self.pose()
        left, bottom, right, top = self.room["pit"]
        sin, cos = math.sin(yaw), math.cos(yaw)
        return any(left < x + a * cos - b * sin < right and bottom < y + a * sin + b * cos < top
                   for a in (-.21, -.1, 0, .1, .21) for b in (-.165, 0, .165))

    def cast(self, mount, directions):
        body = self.data.body("base")
        rotation, count = body.xmat.reshape(3, 3), len(directions)
        geoms, ranges = numpy.zeros(count, numpy.int32), numpy.zeros(count)
        mujoco.mj_multiRay(self.model, self.data, body.xpos + rotation @ mount,
                           (directions @ rotation.T).ravel(), WORLD_ONLY, True, -1,
                           geoms, ranges, None, count, 20)
        return ranges

    def publish_odometry(self, stamp, speed, turn_speed):
        message = Odometry(child_frame_id="base_footprint")
        message.header.frame_id, message.header.stamp = "odom", stamp
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y, yaw = map(float, self.odometry)
        pose.orientation.w, pose.orientation.z = math.cos(yaw / 2), math.sin(yaw / 2)
        twist.linear.x, twist.angular.z = float(speed), float(turn_speed)
        self.odom.publish(message)

    def publish_localization(self, stamp):
        (x, y, yaw), (a, b, heading) = self.pose(), self.odometry
        sin, cos = math.sin(yaw - heading), math.cos(yaw - heading)
        origin = (x - a * cos + b * sin, y - a * sin - b * cos, 0)
        self.tf.publish(TFMessage(transforms=[link("map", "odom", origin, turned(yaw - heading), stamp)]))

    def publish_scan(self, stamp):
        ranges = self.cast(LIDAR, self.beams) + self.random.normal(0, .005, BEAMS)
        step = 2 * math.pi / BEAMS
        scan = LaserScan(angle_max=2 * math.pi - step, angle_increment=step, range_min=.05,
                         range_max=12., ranges=array("f", ranges.astype("f").tobytes()))
        scan.header.frame_id, scan.header.stamp = "laser", stamp
        self.scan.publish(scan)

    def publish_depth(self, stamp):
        depth = self.cast(CAMERA, self.pixels) * self.depth_per_metre
        # A stereo camera's error grows with the square of the depth, and it loses some pixels.
        depth += self.random.normal(0, .004, depth.size) * depth**2
        depth[(depth < BLIND) | (self.random.random(depth.size) < .01)] = 0
        image = Image(height=HEIGHT, width=WIDTH, encoding="16UC1", step=2 * WIDTH,
                      data=array("B", (depth * 1000).astype("<u2").tobytes()))
        image.header.frame_id, image.header.stamp = "camera_depth_optical_frame", stamp
        k = [FOCAL, 0., WIDTH / 2 - .5, 0., FOCAL, HEIGHT / 2 - .5, 0., 0., 1.]
        self.info.publish(CameraInfo(header=image.header, height=HEIGHT, width=WIDTH, k=k))
        self.image.publish(image)

    def run(self):
        executor = rclpy.executors.SingleThreadedExecutor()
        executor.add_node(self.node)
        due, tick = time.time(), 0
        while True:
            due, tick = due + TICK, tick + 1
            time.sleep(max(0, due - time.time()))
            executor.spin_once(0)
            if time.time() > due + .25:
                due, self.overruns = time.time(), self.overruns + 1
            speeds = self.roll()
            stamp = Time(nanoseconds=int(due * 1e9)).to_msg()
            self.publish_odometry(stamp, *speeds)
            if tick % 4 == 0:
                self.publish_scan(stamp)
            if tick % 4 == 2:
                self.publish_depth(stamp)
            if tick % 8 == 1:
                self.publish_localization(stamp)
            self.truth = {"pose": self.pose(), "contacts": self.contacts, "overruns": self.overruns}


def answer(robot):
    for _ in sys.stdin:
        print(json.dumps(robot.truth), flush=True)
    os._exit(0)


rclpy.init(args=[])
robot = Robot(json.loads(sys.argv[1]))
robot.truth = {}
threading.Thread(target=answer, args=[robot], daemon=True).start()
robot.run()
