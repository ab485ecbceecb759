"""Gives frames from cameras, files and the simulated line. `factory.open_source` opens each."""
