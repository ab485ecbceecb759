"""What a supervisor decides by: verdicts, control charts, causes, shifts."""
