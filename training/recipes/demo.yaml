description: The steel model, taught the simulated line. For the simulator only.
start_from: steel
types: [hole, edge_crack, fold, scratches, inclusion, linear, patches, crazing, pitted_surface,
        rolled_in_scale, macular, pit, oil_spot, water_spot, dent, roll_mark]
parameters: simulated
mm_per_px: 0.5
sets:
  - {name: Simulated line, format: simulated, credit: The station's own simulated line.}
# A pasted defect would come without the parameters that caused it.
augmentation: {paste: 0, blank_strip: 0.02, edge: 0.12, slant: 0.05, scale: [0.95, 1.05], stretch: 0, dust: 0.1}
loss: {severity: 0.4}
schedule: {steps: 4000, learning_rate: 0.002}
