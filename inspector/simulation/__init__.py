"""The simulated line: seeded, procedural, and with true masks."""
