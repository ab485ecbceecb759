"""Builds the models that the station runs. Needs the `training` extra."""

import inspector as inspector  # Switches ONNX Runtime's telemetry off before anything loads it.
