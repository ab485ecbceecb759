"""Says how short of space the data folder's disk is."""

from enum import IntEnum

from inspector.config.station import Recording

MIN_FREE_BYTES = 8_000_000  # Records need this much room, whatever `min_free_gb` says.
# A shortage ends at this multiple of the limit, so that its alarm does not come and go.
RECOVERY_FACTOR = 1.05


class Shortage(IntEnum):
    """Each step also has the effects of the steps before it."""

    NONE = 0
    LOW = 1  # Earlier sessions lose their images.
    VERY_LOW = 2  # No new image is stored.
    CRITICAL = 3  # The current session loses its whole frames.


def shortage_of(free_bytes: int, policy: Recording, *, was_short: bool = False) -> Shortage:
    limit_bytes = max(policy.min_free_gb * 1e9, MIN_FREE_BYTES)
    if free_bytes < limit_bytes / 4:
        return Shortage.CRITICAL
    if free_bytes < limit_bytes / 2:
        return Shortage.VERY_LOW
    if was_short:
        limit_bytes *= RECOVERY_FACTOR
    return Shortage.LOW if free_bytes < limit_bytes else Shortage.NONE
