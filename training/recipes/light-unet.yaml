# The light U-Net paper's network and training: defect or not, on Severstal frames squeezed to 512 columns.
description: A light U-Net that marks defects without naming them.
types: [defect]
sets:
  - name: Severstal
    format: severstal
    path: severstal
    aimed: 0
    rename: {"1": defect, "2": defect, "3": defect, "4": defect}
    credit: "Severstal Steel Defect Detection: PAO Severstal, Kaggle 2019."
network: {kind: light_unet, task: binary, squeeze: true}
loss: {outline: 0, focal: 0.5, dice: 0.5, balance: none}
augmentation:
  {scale: [1, 1], stretch: 0, flip: 0, slant: 0, light: 0, blur: 0, noise: 0,
   blank_strip: 0, paste: 0, hole: 0, edge: 0}
schedule:
  steps: 33520  # Forty epochs of the whole Kaggle set,
  validate_every: 838  # and one epoch.
  patience: 8
  crops: [[256, 1600]]
  batch_pixels: 4915200  # Twelve frames.
  optimiser: adam
  learning_rate: 0.0003
  weight_decay: 0
  anneal: false
