# The multi-branch paper's network with process parameters, which only the simulated line has.
extends: multi-branch
description: A two-branch U-Net with process parameters, on the simulated line.
types: [hole, edge_crack, fold, scratches, inclusion, linear, patches, crazing, pitted_surface,
        rolled_in_scale, macular, pit, oil_spot, water_spot, dent, roll_mark]
parameters: simulated
sets:
  - {name: Simulated line, format: simulated, aimed: 0, credit: The station's own simulated line.}
