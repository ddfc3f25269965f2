# A corridor below three rooms. The door of the middle one, the store, is shut.
image: floor.pgm
resolution: 0.25
origin: [-2.75, -0.875, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
