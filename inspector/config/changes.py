"""What differs between two sets of settings. Secrets are hidden before they are compared."""

from collections.abc import Iterator
from typing import Any

from inspector.config.station import Station


def differences(before: Station, after: Station) -> list[str]:
    old, new = (dict(_flat("", station.model_dump(mode="json"))) for station in (before, after))
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key) and key != "engineer_pin"]
    return [f"{key}: {old.get(key, 'none')} to {new.get(key, 'none')}" for key in keys]


def _flat(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(f"{key}.{name}".lstrip("."), inner)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for index, inner in enumerate(value):
            yield from _flat(f"{key}[{index}]", inner)
    elif value not in (None, []):
        yield key, f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
