"""Inspects files for `inspector inspect`, and writes masks, overlays and results.json."""
