"""Control charts, causes, cuts and shifts, from stored sessions. It does not use Qt."""
