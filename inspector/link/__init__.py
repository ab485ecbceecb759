"""How the window talks to the engine: on this machine only, with a key, and never by pickle."""
