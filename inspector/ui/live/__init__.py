"""The live strip, with its figures and its latest defects."""
