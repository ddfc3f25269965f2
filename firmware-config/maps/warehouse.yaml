# 12 by 9 m: two rows of shelves, a pallet stack between home and the dock, and a packing table.
image: warehouse.pgm
resolution: 0.05
origin: [-3, -4, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
