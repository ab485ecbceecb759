# Teaches Severstal's line to a model that has never seen it, as a plant would its own.
# Give the weights of steel-without-severstal with --set start_from=FILE.safetensors.
extends: fine-tune
types: [hole, flecks, edge_seam, scrape, scab]
sets:
  - name: Severstal
    format: severstal
    path: severstal
    rename: {"1": flecks, "2": edge_seam, "3": scrape, "4": scab}
    credit: "Severstal Steel Defect Detection: PAO Severstal, Kaggle 2019."
