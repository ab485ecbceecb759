extends: steel
description: A feature-pyramid network on MobileNetV4.
network: {kind: library, architecture: fpn, encoder: mobilenetv4_conv_small.e2400_r224_in1k}
schedule: {optimiser: adam, learning_rate: 0.001}
