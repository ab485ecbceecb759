# The table1 recipes repeat the multi-branch paper's comparison with the compact network.
extends: multi-branch-parameters
network: {kind: compact}
schedule:
  {steps: 1200, batch_pixels: 817152, optimiser: muon, learning_rate: 0.004, anneal: true, validate_every: 400}
