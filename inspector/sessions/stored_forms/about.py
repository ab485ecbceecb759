"""The stored form of the facts about a session, which are the rows of its table `about`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from inspector import __version__
from inspector.config.station import Station
from inspector.sessions.errors import DamagedError
from inspector.sessions.records import NewSession
from inspector.sessions.settings import SessionSettings
from inspector.sessions.stored_forms.settings import settings_from_json, settings_to_json
from inspector.sessions.stored_forms.settings_020 import settings_from_station_keys

STATE_KEY = "state"  # The engine's checkpoint.
ENDED_KEY = "ended"
# Every key of the station file, as JSON, without secrets. It shows what has changed since.
STATION_KEYS_KEY = "settings"
_SETTINGS_KEY = "session_settings"


@dataclass(frozen=True)
class About:
    """Holds the facts that are fixed when a session starts."""

    name: str
    started_at: float
    utc_offset_s: float
    provider: str
    settings: SessionSettings


def about_to_rows(station: Station, start: NewSession) -> dict[str, object]:
    offset = datetime.fromtimestamp(start.time).astimezone().utcoffset()
    return {
        "name": start.name,
        "started_at": start.time,
        "utc_offset_s": offset.total_seconds() if offset else 0,
        "provider": start.provider,
        "version": __version__,
        STATION_KEYS_KEY: station.model_dump_json(exclude={"engineer_pin"}),
        _SETTINGS_KEY: settings_to_json(station),
    }


def about_from_rows(rows: Mapping[str, Any]) -> About:
    try:
        if _SETTINGS_KEY in rows:
            settings = settings_from_json(rows[_SETTINGS_KEY])
        else:
            settings = settings_from_station_keys(rows[STATION_KEYS_KEY])
        return About(
            name=rows["name"],
            started_at=rows["started_at"],
            utc_offset_s=rows["utc_offset_s"],
            provider=rows["provider"],
            settings=settings,
        )
    except KeyError as error:
        raise DamagedError(f"{error} is missing") from error
