"""From grey levels to marked regions: ONNX sessions, tiling, strip edges."""
