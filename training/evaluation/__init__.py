"""Judges an exported model through `inspector.vision`, the code that ships. No torch."""
