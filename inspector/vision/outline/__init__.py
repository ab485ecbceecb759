"""Finds the outline of the steel: its edges, the steps in them, and its head and tail."""
