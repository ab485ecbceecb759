# The station that `inspector` opens. Copy it to start a station file of your own.
name: Simulated line
line: {speed_m_per_min: 60}
cameras:
  - name: top
    source: {kind: simulator, seed: 2}
    mm_per_px: {across: 0.5, along: 0.5}
alarms: {critical_types: [hole, edge_crack]}
grades: {A: 0.5, B: 2.0}
