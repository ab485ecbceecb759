# `inspector` opens this station. Copy it to start a station file of your own.
name: Simulated line
line: {speed_m_per_min: 60}
cameras:
  - name: top
    source: {kind: simulator, seed: 2}
    mm_per_px: {across: 0.5, along: 0.5}
alarms: {critical_types: [hole, edge_crack]}
grades: {A: 0.5, B: 2.0}
quality:
  subgroup_m: 20   # Short subgroups give a chart within minutes. A mill should keep the default.
  roll_diameters_mm: {Work roll: 560, Backup roll: 1400, Pinch roll: 400}
