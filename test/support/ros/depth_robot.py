"""A base at rest with a depth camera and a sonar, and no lidar. It shares no code with Interlock.

The camera sends both an image and a cloud of a floor, a far wall and a low box 1 m ahead. A line on
stdin names a way to spoil them.
"""
import math
import os
import sys
import threading
from array import array

import numpy
import rclpy
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField, Range
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

WIDTH, HEIGHT, FOCAL = 80, 60, 60.0
# The camera is level, 0.3 m above the floor. Odometry's frame is 0.1 m above it.
ABOVE_FLOOR = 0.3
LINKS = [
    ("base_footprint", "base_link", (0, 0, 0.1), (0, 0, 0, 1)),
    ("base_link", "camera_link", (0, 0, 0.2), (0, 0, 0, 1)),
    ("camera_link", "optical", (0, 0, 0), (-0.5, 0.5, -0.5, 0.5)),
    ("base_link", "sonar", (-0.3, 0, 0.1), (0, 0, 1, 0)),
]

right, down = numpy.meshgrid(
    (numpy.arange(WIDTH) - 39.5) / FOCAL, (numpy.arange(HEIGHT) - 29.5) / FOCAL)
depth = numpy.minimum(4, ABOVE_FLOOR / numpy.maximum(down, 1e-9))
depth[(abs(right) < 0.1) & (down > 0.2) & (depth > 1)] = 1
points = numpy.stack([right * depth, down * depth, depth, 0 * depth], 2).astype("<f4")
points[0, 0] = math.nan

rclpy.init(args=[])
node = rclpy.create_node("depth_robot", enable_rosout=False)
node.create_subscription(Twist, "cmd_vel", lambda _: None, 1)
TOPICS = {Odometry: "odom", Image: "camera/depth/image_rect_raw", Range: "sonar",
          CameraInfo: "camera/depth/camera_info", PointCloud2: "camera/depth/points"}
publishers = {kind: node.create_publisher(kind, topic, qos_profile_sensor_data)
              for kind, topic in TOPICS.items()}
links = []
for parent, child, position, rotation in LINKS:
    links.append(TransformStamped(header=Header(frame_id=parent), child_frame_id=child))
    t, q = links[-1].transform.translation, links[-1].transform.rotation
    (t.x, t.y, t.z), (q.x, q.y, q.z, q.w) = map(float, position), map(float, rotation)
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=links))
flaw = "none"


def tick():
    stamp = node.get_clock().now().to_msg()
    header = Header(stamp=stamp, frame_id="optical")
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
              for i, name in enumerate("xyz")]
    image = Image(header=header, width=WIDTH, height=HEIGHT, encoding="16UC1", step=2 * WIDTH,
                  data=array("B", (depth * 1000).astype("<u2").tobytes()))
    cloud = PointCloud2(header=header, width=WIDTH, height=HEIGHT, fields=fields, point_step=16,
                        row_step=16 * WIDTH, data=array("B", points.tobytes()))
    if flaw == "huge":
        cloud.width = cloud.height = 100_000
    if flaw == "short":
        image.data = image.data[:100]
    # A binned image, whose CameraInfo describes the whole sensor.
    info = CameraInfo(header=header, width=2 * WIDTH, height=2 * HEIGHT, binning_x=2, binning_y=2,
                      distortion_model="plumb_bob", d=[0.0] * 5,
                      p=[2 * FOCAL, 0., 79., 0., 0., 2 * FOCAL, 59., 0., 0., 0., 1., 0.])
    sonar = Range(header=Header(stamp=stamp, frame_id="sonar"), field_of_view=0.2, min_range=0.02,
                  max_range=3.0, range=0.5)
    odometry = Odometry(header=Header(stamp=stamp, frame_id="odom"), child_frame_id="base_link")
    for message in (odometry, info, image, sonar):
        publishers[type(message)].publish(message)
    publishers[PointCloud2].publish(serialize_message(cloud)[:2000] if flaw == "cut" else cloud)


def obey():
    global flaw
    for line in sys.stdin:
        flaw = line.strip()
    os._exit(0)


threading.Thread(target=obey, daemon=True).start()
node.create_timer(0.1, tick)
rclpy.spin(node)
