"""The `check` and `bench` commands, which try a station and measure this PC."""
