"""The one exception that is meant for the user's eyes."""


class InspectorError(Exception):
    """A fault that the user can put right. Its text gives the cause and the remedy."""
