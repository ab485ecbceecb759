# The light U-Net with the changes that its paper proposes.
extends: light-unet
network: {attention_gates: true}
loss: {dice: 0, tversky: 0.5, boundary: 0.5}
augmentation: {flip: 0.5, light: 0.85, noise: 0.25, blur: 0.1}
