"""The page that teaches a model a line."""
