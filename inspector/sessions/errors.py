"""The errors that the store raises in place of those of its database library."""

from inspector.domain.errors import InspectorError


class StoreError(InspectorError):
    """The store could not read or write something."""


class DamagedError(StoreError):
    """A stored file cannot be read. Trying again will not help."""


class UnavailableError(StoreError):
    """A write failed because the disk is full, locked or read-only. It may work later."""
