"""Recorded sessions: writing, reading, replay, export and retention."""
