extends: table1-two-branch
description: A U-Net for type alone, on the simulated line.
network: {task: type}
