# An ImageNet ResNet-18 with the compact decoders.
# It is too slow for a line, and labels frames for steel-distilled.
extends: steel
network: {kind: library, architecture: compact, encoder: resnet18.a1_in1k}
schedule: {steps: 3000, batch_pixels: 600000, optimiser: adam, learning_rate: 0.001}
