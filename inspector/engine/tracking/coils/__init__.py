"""Decides which coil each length of strip belongs to."""
