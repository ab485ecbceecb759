# steel, as it would be if Severstal's line were new to it. It measures how well a line is taught.
extends: steel
types:
  inclusion: {outline: 0.35, threshold: 0.9, box: dark}
  patches: {outline: 0.5, threshold: 0.95, box: dark}
  scratches: {outline: 0.6, threshold: 0.97}
  crazing: {outline: 0.35, threshold: 0.8, box: texture}
  pitted_surface: {outline: 0.35, threshold: 0.8, box: texture, severity_points: -1}
  rolled_in_scale: {outline: 0.25, threshold: 0.9, box: texture}
  dent: {outline: 0.35, threshold: 0.9}
  oil_spot: {outline: 0.35, threshold: 0.8, box: dark, severity_points: -1}
  pit: {outline: 0.35, threshold: 0.95, severity_points: 1}
  hole: {outline: 0.35, threshold: 0.5, min_contrast: 0.65, box: dark, severity_points: 4}
  linear: {outline: 0.35, threshold: 0.92}
  macular: {outline: 0.35, threshold: 0.9, severity_points: -1}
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
schedule: {steps: 12000}
