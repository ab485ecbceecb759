"""Grades by the share of the inspected area that is defective."""

from collections.abc import Mapping

DEFAULT_LIMITS = {"A": 0.5, "B": 2.0}
REJECT = "reject"
UNGRADED = "ungraded"


def grade(area_percent: float | None, limits: Mapping[str, float] = DEFAULT_LIMITS) -> str:
    """Returns the best grade whose upper limit, in percent, is not exceeded."""
    if area_percent is None:
        return UNGRADED
    fitting = [name for name, limit in limits.items() if area_percent <= limit]
    return min(fitting, key=limits.__getitem__, default=REJECT)
