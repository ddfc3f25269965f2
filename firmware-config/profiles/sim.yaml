# A simulated robot in a small warehouse. It listens on loopback, without TLS.
robot:
  id: sim
  driver: sim

base:
  footprint: [[0.21, 0.165], [-0.21, 0.165], [-0.21, -0.165], [0.21, -0.165]]
  maxSpeed: 0.5
  maxTurnSpeed: 1.57
  acceleration: 1.5
  turnAcceleration: 4
  lidars:
    front: { noReturn: free, emptyScanSpeed: 0.3 }

sim:
  worldFile: builtin:firmware-config/maps/warehouse.yaml

cameras:
  front: { topic: camera/image_raw }

places:
  home: { x: 0, y: 0, aliases: [起点] }
  dock: { x: 5.5, y: 0, aliases: [充电桩] }
  shelves: { x: 4, y: 3, aliases: [货架] }
  packing: { x: 0, y: -2.5, aliases: [打包区] }
  gate: { x: 7.5, y: -2.5, aliases: [大门] }

urdfFile: builtin:urdf/sim.urdf
arm:
  joints: [waist, shoulder, elbow, wrist, gripper]
  speedShare: 0.5
  poses:
    stow: { waist: 0, shoulder: -0.6, elbow: 2.2, wrist: 1.2, gripper: 0 }
    reach: { waist: 0, shoulder: 0.8, elbow: 0.8, wrist: 0, gripper: 0.06 }
    raised: { waist: 0, shoulder: 0, elbow: 0, wrist: 0 }
