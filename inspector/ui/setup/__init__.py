"""Setting a station up without editing its file."""
