"""Finds the strip and its defects in an image, and checks that the camera sees them."""
