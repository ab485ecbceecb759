# A peer for steel's network, with one decoder, so that it is as fast as it can be.
extends: steel
network: {kind: library, task: type, architecture: unet, encoder: resnet18.a1_in1k}
schedule: {optimiser: adam, learning_rate: 0.001, batch_pixels: 450000}
