# Two cameras stand side by side above the strip, and overlap by 50 mm.
# A third camera is below the strip, 1.5 m downstream.
name: Three cameras
cameras:
  - name: top left
    source: {kind: simulator, seed: 2, columns: [0, 850]}
  - name: top right
    source: {kind: simulator, seed: 2, columns: [750, 1600]}
    offset_mm: {across: 375}
  - name: bottom
    side: bottom
    source: {kind: simulator, seed: 3}
    offset_mm: {along: 1500}
alarms:
  critical_types: [hole, edge_crack]
  rules:
    - {name: Long scratch, kind: defect, types: [scratches], min_length_mm: 300}
    - {name: Many pits, kind: density, types: [pit], count: 10, within_m: 20, priority: low}
    - {name: Large area, kind: area, percent: 2, within_m: 10}
    - {name: Oven too hot, kind: parameter, parameter: oven_temperature, high: 870}
