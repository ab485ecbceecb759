"""Finds openings with no network: places that show the background, up to a sharp rim.

The images here have a dark background. For a backlight, they are the negatives.
"""
