"""Looks after the station's PC: logs, autostart, licence notices and the support file."""
