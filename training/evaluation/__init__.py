"""Scores an exported model with `inspector.vision`, as the station runs it. It needs no torch."""
