"""The part of a station's settings that is needed to read its sessions."""

from dataclasses import dataclass

from inspector.config.quality import QualitySettings
from inspector.domain.frames import View


@dataclass(frozen=True)
class SessionSettings:
    """Holds the settings that a session was recorded with, and the defaults of that day."""

    name: str  # The station's.
    is_simulated: bool
    model_name: str
    views: tuple[View, ...]
    critical_types: tuple[str, ...]
    parameter_units: dict[str, str]  # It has only the units that the station file gave.
    grades: dict[str, float]
    quality: QualitySettings
