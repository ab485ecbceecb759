"""Labelled images in, augmented batches out."""
