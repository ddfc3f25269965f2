# A differential drive that carries a six-joint arm, here with a Universal Robots arm's names.
# The arm's limits come from /robot_description. The base moves only while the arm is inside the
# footprint, as it is at `upright`.
robot:
  id: robot
  driver: ros2
  watchOnly: true # Remove this once the numbers below are your robot's.

base:
  # Metres from the centre of rotation, x ahead and y to the left, around everything that it carries.
  footprint: [[0.45, 0.35], [-0.45, 0.35], [-0.45, -0.35], [0.45, -0.35]]
  maxSpeed: 0.3
  maxTurnSpeed: 0.8
  # The least that it achieves when it brakes, fully loaded, on its most slippery floor.
  acceleration: 0.5
  turnAcceleration: 1
  brakeLatency: 0.2
  lidars:
    # Say `unknown` if dark or shiny things near the robot give no return.
    front: { noReturn: free, timeout: 0.4 }

arm:
  action: joint_trajectory_controller/follow_joint_trajectory
  joints:
    - shoulder_pan_joint
    - shoulder_lift_joint
    - elbow_joint
    - wrist_1_joint
    - wrist_2_joint
    - wrist_3_joint
  # If the URDF is the arm's alone, say where it stands on the base.
  # mount: { x: 0.2, y: 0, yaw: 0 }
  speedShare: 0.15
  poses:
    upright:
      shoulder_pan_joint: 0
      shoulder_lift_joint: -1.571
      elbow_joint: 0
      wrist_1_joint: -1.571
      wrist_2_joint: 0
      wrist_3_joint: 0

# Off loopback both use TLS, with certificates that `init` makes.
mqtt: { host: 0.0.0.0, port: 8883 }
web: { host: 0.0.0.0, port: 8443 }
