"""Draws a simulated line from a seed: its images, its readings and the true masks of defects."""
