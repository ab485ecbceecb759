"""How the pages reach the engine, the stored sessions and long jobs."""
