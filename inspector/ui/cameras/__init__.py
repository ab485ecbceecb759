"""The Cameras page, where an engineer sets up a camera while the station runs."""
