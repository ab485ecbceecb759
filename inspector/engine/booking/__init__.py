"""Books each inspected frame to its coil, and joins its regions into defects."""
