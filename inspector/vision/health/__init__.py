"""Checks that a camera sees the strip. docs/camera-health.md describes the checks."""
