extends: fpn
description: A feature-pyramid network on a pyramid vision transformer.
network: {encoder: pvt_v2_b0.in1k}
schedule: {learning_rate: 0.0003}
