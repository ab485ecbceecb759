extends: table1-two-branch
description: A U-Net for severity alone, on the simulated line.
network: {task: severity}
