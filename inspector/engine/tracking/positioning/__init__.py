"""Finds where on the strip each frame lies."""
