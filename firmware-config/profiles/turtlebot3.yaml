# A TurtleBot 3 Burger. Its base has no command timeout: if this box loses power while the base
# keeps it, the robot drives on.
robot:
  id: turtlebot3
  driver: ros2
  watchOnly: true # Remove this once "interlock doctor" passes, and the page shows what is around it.

base:
  # A Waffle: [[0.08, 0.155], [-0.205, 0.155], [-0.205, -0.155], [0.08, -0.155]]
  footprint: [[0.045, 0.095], [-0.11, 0.095], [-0.11, -0.095], [0.045, -0.095]]
  maxSpeed: 0.2
  maxTurnSpeed: 1.5
  acceleration: 1
  turnAcceleration: 3
  # An LDS-02 is blind within 0.16 m and an LDS-01 within 0.12 m. The lidar is 0.077 m from the
  # footprint's edge, so with this margin the robot stops while it still sees what it stops for.
  margin: 0.1
  lidars:
    # Five scans a second, each 0.2 s old on arrival. With a range of 3.5 m, a hall may give no return at all.
    front: { noReturn: free, timeout: 0.6, emptyScanSpeed: 0.1 }

ros:
  batteryFull: 100

# In odometry, from where the robot was switched on. With a map, set base.frame to `map`.
places:
  dock: { x: 0, y: 0, yaw: 0 }

# Off loopback both use TLS, with certificates that `init` makes.
mqtt: { host: 0.0.0.0, port: 8883 }
web: { host: 0.0.0.0, port: 8443 }
