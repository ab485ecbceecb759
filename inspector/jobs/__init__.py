"""A job is a command that a window has started. It reports to the window as data."""
