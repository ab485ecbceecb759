"""The PC that the station runs on: logs, starting with it, notices, and asking for help."""
