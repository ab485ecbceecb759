description: Sixteen defect types, learnt from public images of hot-rolled, cold-rolled and flat steel.
seed: 0

types:
  inclusion: {box: dark}
  patches: {box: dark}
  scratches: {}
  crazing: {box: texture}
  pitted_surface: {box: texture, severity_points: -1}
  rolled_in_scale: {box: texture}
  dent: {}
  oil_spot: {box: dark, severity_points: -1}
  pit: {severity_points: 1}
  hole: {box: dark, severity_points: 4}
  linear: {}
  macular: {severity_points: -1}
  flecks: {}
  edge_seam: {severity_points: 1}
  scrape: {}
  scab: {severity_points: 1}

sets:
  - name: NEU
    format: voc
    path: neu
    share: 0.35
    rename: {rolled-in_scale: rolled_in_scale}
    credit: >-
      NEU-DET: K. Song, Y. Yan, Y. He and others, Northeastern University.
      Masks from SD-saliency-900: G. Song, K. Song, Y. Yan.
  - name: CR7
    format: yolo
    path: cr7
    share: 0.30
    rename: {inclusions: inclusion, dents: dent, oil spots: oil_spot, pits: pit, punching: hole}
    credit: "CR7-DET: its authors (GitHub jsq0903/CR7-DET)."
  - name: Severstal
    format: severstal
    path: severstal
    share: 0.35
    aimed: 0.35
    takes_foreign_defects: false
    rename: {"1": flecks, "2": edge_seam, "3": scrape, "4": scab}
    credit: "Severstal Steel Defect Detection: PAO Severstal, Kaggle 2019."

augmentation: {dust: 0.08}
schedule: {steps: 32000, validate_every: 1000}
