"""Connects to the plant by serial line and OPC UA, to take readings and to drive outputs."""
