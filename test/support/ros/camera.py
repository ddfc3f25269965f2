"""A camera on rclpy, with a depth image and a detector. It speaks as device_robot.py does.

Its picture is red on the left and blue on the right. A thing that it detects is 2 m ahead of it.
"""

import array
import json
import os
import sys
import threading
from pathlib import Path

import rclpy
from geometry_msgs.msg import TransformStamped
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3D, Detection3DArray, ObjectHypothesisWithPose

FRAME = "camera_optical"
# `claims` replaces fields of the Image, and `lag` is how old a picture is when it is sent.
settings = dict(width=64, height=48, hertz=20, claims={}, lag=0.0, silent=False, sees=[], jpegFile=None)
settings.update(json.loads(sys.argv[1]))
width, height = settings["width"], settings["height"]
row = b"\0\0\xff" * (width // 2) + b"\xff\0\0" * (width // 2) + b"pad!"
PIXELS = array.array("B", os.urandom(len(row) * height) if settings.get("noise") else row * height)

rclpy.init()
node = rclpy.create_node("camera")


def say(event, **fields):
    os.write(1, f"{json.dumps(dict(event=event, **fields))}\n".encode())


def stamped(message, frame=FRAME, lag=0.0):
    message.header.stamp = (node.get_clock().now() - Duration(seconds=lag)).to_msg()
    message.header.frame_id = frame
    return message


def every(kind, topic, make, qos=qos_profile_sensor_data):
    publisher = node.create_publisher(kind, topic, qos)

    def publish():
        if not settings["silent"] and publisher.get_subscription_count():
            publisher.publish(make())

    node.create_timer(1 / settings["hertz"], publish)
    return publisher


def colour():
    fields = dict(width=width, height=height, encoding="bgr8", step=len(row), data=PIXELS)
    return stamped(Image(**{**fields, **settings["claims"]}), lag=settings["lag"])


def compressed():
    data = array.array("B", Path(settings["jpegFile"]).read_bytes())
    return stamped(CompressedImage(format="bgr8; jpeg compressed bgr8", data=data))


def depth():
    data = array.array("B", (2000).to_bytes(2, "little") * 64 * 48)
    return stamped(Image(width=64, height=48, encoding="16UC1", step=128, data=data))


def info():
    k = [64.0, 0.0, 32.0, 0.0, 64.0, 24.0, 0.0, 0.0, 1.0]
    return stamped(CameraInfo(width=64, height=48, distortion_model="plumb_bob", d=[0.0] * 5, k=k))


def detected(kind, name):
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name, 0.9
    detection = stamped(kind(results=[result], id="1"))
    centre = detection.bbox.center.position
    if kind is Detection3D:
        centre.x, centre.z = -0.5, 2.0
    else:
        centre.x, centre.y, detection.bbox.size_x, detection.bbox.size_y = 16.0, 24.0, 10.0, 20.0
    return detection


def detector(topic, many, one):
    every(many, topic, lambda: stamped(many(detections=[detected(one, name) for name in settings["sees"]])))


def obey():
    for line in sys.stdin:
        settings.update(json.loads(line))
        say("subscribers", count=pictures.get_subscription_count())
        say("set")
    os._exit(0)


pictures = every(Image, "camera/color/image_raw", colour, QoSProfile(depth=1))
every(CompressedImage, "rear/image_raw/compressed", compressed)
every(Image, "camera/depth/image_raw", depth)
every(CameraInfo, "camera/color/camera_info", info)
detector("camera/detections", Detection2DArray, Detection2D)
detector("rear/spatial_detections", Detection3DArray, Detection3D)

mount = stamped(TransformStamped(child_frame_id=FRAME), "base_link")
mount.transform.translation.x, mount.transform.translation.z = 0.1, 0.3
turn = mount.transform.rotation
turn.x, turn.y, turn.z, turn.w = -0.5, 0.5, -0.5, 0.5
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=[mount]))

threading.Thread(target=obey, daemon=True).start()
say("ready")
rclpy.spin(node)
