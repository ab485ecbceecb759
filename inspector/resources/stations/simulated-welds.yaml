# Each coil is welded to the next. A weld has a punched hole and two notches, which raise no alarm.
name: Welded line
line:
  speed_m_per_min: 120
  welds: {punched_holes: 1, within_m: 0.5}
cameras:
  - source: {kind: simulator, seed: 2, coil_length_m: 40, welds: true}
alarms: {critical_types: [hole, edge_crack]}
