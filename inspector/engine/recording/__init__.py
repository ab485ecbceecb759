"""What keeps the engine's results safe until they are in a session."""
