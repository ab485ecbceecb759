"""Holds the encoders and decoders, and the two-branch network that is built from them.

The attribute names of these torch modules are the keys in weights files. Do not rename them.
"""
