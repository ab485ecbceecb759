"""What comes into the engine: frames, readings, and the health of the plant devices."""
