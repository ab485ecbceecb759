"""`inspector inspect`: files in; masks, overlays and results.json out."""
