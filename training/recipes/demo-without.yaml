# demo, on a line that never makes four of its types. It measures whether unknown defects pass.
extends: demo
types: [hole, edge_crack, scratches, inclusion, linear, pitted_surface, rolled_in_scale,
        pit, oil_spot, water_spot, dent, roll_mark]
sets:
  - name: Simulated line
    format: simulated
    simulation: {left_out: [fold, patches, crazing, macular]}
