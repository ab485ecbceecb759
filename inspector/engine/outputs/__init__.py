"""Decides the level of each output: horn, stop, reject and heartbeat."""
