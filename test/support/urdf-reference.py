"""Prints a URDF's fixed mounts and joint limits, worked out with none of Interlock's code."""

import json
import math
import sys
import xml.etree.ElementTree as ElementTree


def matrix(joint):
    origin = joint.find("origin")
    attributes = {} if origin is None else origin.attrib
    x, y, z = map(float, attributes.get("xyz", "0 0 0").split())
    angles = [float(word) for word in attributes.get("rpy", "0 0 0").split()]
    (cr, cp, cy), (sr, sp, sy) = map(math.cos, angles), map(math.sin, angles)
    return [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
        [-sp, cp * sr, cp * cr, z],
        [0, 0, 0, 1],
    ]


def product(a, b):
    return [[sum(p * q for p, q in zip(row, column)) for column in zip(*b)] for row in a]


joints = ElementTree.parse(sys.stdin).findall("joint")
fixed = {joint.find("child").get("link"): joint for joint in joints if joint.get("type") == "fixed"}

mounts = []
for frame in fixed:
    link, m = frame, None
    while link in fixed:
        m = product(matrix(fixed[link]), m) if m else matrix(fixed[link])
        link = fixed[link].find("parent").get("link")
        yaw = math.atan2(m[1][0], m[0][0])
        mounts.append(dict(frame=frame, base=link, x=m[0][3], y=m[1][3], yaw=yaw, up=m[2][2]))

limits = {}
for joint in joints:
    if joint.get("type") in ("revolute", "prismatic"):
        stated = {key: float(value) for tag in ("limit", "safety_controller")
                  for element in joint.findall(tag) for key, value in element.items()}
        limits[joint.get("name")] = dict(
            lower=max(stated["lower"], stated.get("soft_lower_limit", -math.inf)),
            upper=min(stated["upper"], stated.get("soft_upper_limit", math.inf)),
            velocity=stated["velocity"],
        )

print(json.dumps(dict(count=len(joints), mounts=mounts, limits=limits)))
