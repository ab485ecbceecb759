# A short schedule for teaching a model a line. Extend it with your own types and sets.
description: A bundled model, taught another line.
start_from: steel
types: [hole]
sets: [{name: Own line, format: masks, path: .}]
# Drawn holes keep it from forgetting them on a line that has none.
augmentation: {paste: 0.1, hole: 0.15, dust: 0.05}
schedule:
  steps: 6000
  minutes: 8
  learning_rate: 0.002
  validate_every: 1000
  crops: [[256, 416], [224, 224], [256, 256], [160, 384]]
