"""Finds what differs between two sets of settings. Secrets are hidden before they are compared."""

from collections.abc import Iterator
from typing import Any

from inspector.config.station import Station


def differences(before: Station, after: Station) -> list[str]:
    """Returns a line for each key that has changed, such as `line.speed_m_per_min: 60 to 90`."""
    old = dict(_flat("", before.model_dump(mode="json")))
    new = dict(_flat("", after.model_dump(mode="json")))
    changed = [key for key in old | new if old.get(key) != new.get(key) and key != "engineer_pin"]
    return [f"{key}: {old.get(key, 'none')} to {new.get(key, 'none')}" for key in changed]


def _flat(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yields each value that is set, with its whole key, such as `cameras[0].name`."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if name == "content" and key.endswith(".flat_field"):
                continue  # Its digest stands for it.
            yield from _flat(f"{key}.{name}".lstrip("."), inner)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for index, inner in enumerate(value):
            yield from _flat(f"{key}[{index}]", inner)
    elif isinstance(value, list):
        if value:
            yield key, f"[{', '.join(map(str, value))}]"
    elif value is not None:
        yield key, value
