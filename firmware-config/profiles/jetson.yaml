# A differential drive whose box is a Jetson. node-llama-cpp has no CUDA binary for Arm, so the
# model runs in interlock-llama.service; docs/guides/model.md has the steps.
robot:
  id: robot
  driver: ros2
  watchOnly: true # Remove this once the numbers below are your robot's.

base:
  # Metres from the centre of rotation, x ahead and y to the left, around everything that it carries.
  footprint: [[0.3, 0.25], [-0.3, 0.25], [-0.3, -0.25], [0.3, -0.25]]
  maxSpeed: 0.3
  maxTurnSpeed: 0.8
  # The least that it achieves when it brakes, fully loaded, on its most slippery floor.
  acceleration: 0.5
  turnAcceleration: 1
  brakeLatency: 0.2
  lidars:
    # Say `unknown` if dark or shiny things near the robot give no return.
    front: { noReturn: free, timeout: 0.4 }

ros:
  cmdVel: cmd_vel
  odometry: odom
  scans: { front: scan }

# Off loopback both use TLS, with certificates that `init` makes.
mqtt: { host: 0.0.0.0, port: 8883 }
web: { host: 0.0.0.0, port: 8443 }

model:
  backend: openai
  openai: { url: "http://127.0.0.1:8080/v1", model: qwen, dialect: llama.cpp }
