"""Raises and clears alarms."""
