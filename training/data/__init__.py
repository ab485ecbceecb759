"""Reads labelled images, and turns them into augmented batches."""
