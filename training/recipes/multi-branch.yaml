# The multi-branch paper's network and training: a ResNet-34 U-Net with two separate decoders.
extends: steel
description: A ResNet-34 U-Net with separate decoders for type and severity.
network: {kind: library, architecture: unet, encoder: resnet34.a1_in1k, type_prior: false}
loss: {outline: 1, type: 1, severity: 1, dice: 0, balance: enet, boxes: filled, box_weight: 0.5}
augmentation:
  {scale: [0.8, 1.2], stretch: 0, flip: 0, slant: 0, light: 0, blur: 0, noise: 0, dust: 0,
   blank_strip: 0, paste: 0, hole: 0, edge: 0, lose_parameters: 0}
schedule:
  steps: 100000
  crops: [[224, 608]]
  batch_pixels: 2179072  # Sixteen crops.
  optimiser: adam
  learning_rate: 0.0003
  weight_decay: 0
  anneal: false
  validate_every: 250
