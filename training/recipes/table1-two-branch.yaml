extends: table1-parameters
description: A two-branch U-Net on the simulated line.
parameters: []
