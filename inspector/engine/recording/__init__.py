"""Takes the records and the state of the engine to the disk."""
