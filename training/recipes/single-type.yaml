# The multi-branch paper's single-task network for type.
extends: multi-branch
description: A ResNet-34 U-Net for type alone.
network: {task: type}
