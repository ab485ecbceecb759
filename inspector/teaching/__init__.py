"""Teaching a model a line, with no torch: clean strip, data sets, comparison."""
