# The multi-branch paper's single-task network for severity.
extends: multi-branch
description: A ResNet-34 U-Net for severity alone.
network: {task: severity}
