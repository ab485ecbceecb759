"""Rules for text that comes from outside the station."""


def valid_unicode(text: str) -> str:
    """Replaces what JSON and SQLite cannot hold. A file's name may be any bytes."""
    return text.encode(errors="replace").decode()
