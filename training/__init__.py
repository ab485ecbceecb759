"""Builds the models that the station runs. It needs the `training` extra."""

import inspector as inspector  # This switches ONNX Runtime's telemetry off before it loads.
