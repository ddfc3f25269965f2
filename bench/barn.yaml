# The robot of the BARN challenge: 0.42 by 0.33 m, 0.5 m/s, 1.57 rad/s, and a 270° lidar.
#   interlock simulate --profile bench/barn.yaml --map world_000.yaml --start=-2.25,3,1.57 --goal=-2.25,13
robot:
  id: barn
  driver: sim

base:
  footprint: [[0.21, 0.165], [-0.21, 0.165], [-0.21, -0.165], [0.21, -0.165]]
  maxSpeed: 0.5
  maxTurnSpeed: 1.57
  acceleration: 1.5
  turnAcceleration: 4
  margin: 0.04
  odometryTimeout: 0.2
  lidars:
    # Past the last obstacle there is nothing in view.
    front: { noReturn: free, timeout: 0.2, emptyScanSpeed: 0.4 }
  # Enough to back out of a dead end.
  memory: { seconds: 60, distance: 10 }
  # For a start that faces a wall, when it has never seen what is behind it.
  creep: { speed: 0.1, distance: 0.5 }

sim:
  latency: 0.05
  lidar: { fieldOfView: 270, beams: 720, range: 10, rate: 20 }
