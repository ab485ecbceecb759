"""Follows how far the line has moved."""
