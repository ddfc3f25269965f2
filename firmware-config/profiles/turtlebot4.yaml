# A TurtleBot 4. Set `power_saver: false` for its turtlebot4_node: otherwise the lidar stops on the
# dock, and a robot with a silent lidar is not allowed to undock.
robot:
  id: turtlebot4
  driver: ros2
  watchOnly: true # Remove this once "interlock doctor" passes, and the page shows what is around it.

base:
  footprint:
    [
      [0.178, 0], [0.154, 0.089], [0.089, 0.154], [0, 0.178],
      [-0.089, 0.154], [-0.154, 0.089], [-0.178, 0], [-0.154, -0.089],
      [-0.089, -0.154], [0, -0.178], [0.089, -0.154], [0.154, -0.089],
    ]
  maxSpeed: 0.3
  maxTurnSpeed: 1.5
  acceleration: 0.7
  turnAcceleration: 3
  brakeLatency: 0.15
  lidars:
    front: { noReturn: free, timeout: 0.5, emptyScanSpeed: 0.1 }

# On Jazzy the Create 3 is under _do_not_use, behind a republisher that leaves out its hazards.
ros:
  hazards:
    bumper:
      kind: bumper
      side: front
      topic: hazard_detection
      fallbackTopic: _do_not_use/hazard_detection
      type: irobot_create_msgs/msg/HazardDetectionVector
      field: detections.type
      activeWhen: [1]
    cliff:
      kind: cliff
      side: front
      topic: hazard_detection
      fallbackTopic: _do_not_use/hazard_detection
      type: irobot_create_msgs/msg/HazardDetectionVector
      field: detections.type
      activeWhen: [2, 4] # A cliff, or a dropped wheel.
    # With no cliff sensor at its back, a Create 3 reverses only over floor that it has just crossed.
    backup_limit:
      kind: limit
      side: back
      topic: hazard_detection
      fallbackTopic: _do_not_use/hazard_detection
      type: irobot_create_msgs/msg/HazardDetectionVector
      field: detections.type
      activeWhen: [0]

# The Create 3 drives these itself, so the guard does not see them. The approval says so.
tools:
  dock:
    description: Drive onto the charger. Go to the place "dock" first.
    device: base
    ros:
      action: dock
      relayedTo: _do_not_use/dock
      type: irobot_create_msgs/action/Dock
      succeededIf: { is_docked: true }
  undock:
    description: Back off the charger and turn around.
    device: base
    ros:
      action: undock
      relayedTo: _do_not_use/undock
      type: irobot_create_msgs/action/Undock
      succeededIf: { is_docked: false }

# In odometry: half a metre before the charger, if the robot was switched on there.
# With a map, set base.frame to `map`.
places:
  dock: { x: -0.5, y: 0, yaw: 0 }

# Off loopback both use TLS, with certificates that `init` makes.
mqtt: { host: 0.0.0.0, port: 8883 }
web: { host: 0.0.0.0, port: 8443 }
