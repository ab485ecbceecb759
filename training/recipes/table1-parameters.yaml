# The table1 recipes repeat the multi-branch paper's comparison with the compact network.
# Small crops that are placed on defects let the loss become flat in far fewer steps.
extends: multi-branch-parameters
network: {kind: compact}
sets:
  - {name: Simulated line, format: simulated, aimed: 0.7, credit: The station's own simulated line.}
schedule:
  steps: 6000
  crops: [[160, 160]]
  batch_pixels: 819200
  optimiser: muon
  learning_rate: 0.004
  anneal: true
  validate_every: 400
