"""Reads and checks the station file."""
