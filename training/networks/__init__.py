"""Encoders, decoders, and the two-branch network that is built from them."""
