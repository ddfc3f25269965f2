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
    front: { noReturn: free }

sim:
  worldFile: builtin:firmware-config/maps/warehouse.yaml

places:
  home: { x: 0, y: 0, aliases: [起点] }
  dock: { x: 5.5, y: 0, aliases: [充电桩] }
  shelves: { x: 4, y: 3, aliases: [货架] }
  packing: { x: 0, y: -2.5, aliases: [打包区] }
  gate: { x: 7.5, y: -2.5, aliases: [大门] }
