"""Starts the engine, keeps it running, and lets a window reach it."""
