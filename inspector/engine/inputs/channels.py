"""Works out the unit, the kind and the valid range of each reading."""

import math
from collections.abc import Mapping
from dataclasses import replace

from inspector.config.plant import ParameterSettings
from inspector.config.station import Station
from inspector.domain.parameters import Parameter
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    MAX_TEXT,
    PIECE_LENGTH,
    UNITS,
    WELD,
    Channel,
    reading_key,
)
from inspector.engine.tracking.motion.gauge import MAX_SPEED_M_PER_S
from inspector.vision.health.width import STRIP_WIDTH

_MAX_SPEED_M_PER_MIN = 60 * MAX_SPEED_M_PER_S
_BUILT_IN = {
    LINE_SPEED: Channel(
        LINE_SPEED,
        UNITS[LINE_SPEED],
        is_text=False,
        low=-_MAX_SPEED_M_PER_MIN,
        high=_MAX_SPEED_M_PER_MIN,
    ),
    LINE_POSITION: Channel(LINE_POSITION, UNITS[LINE_POSITION], is_text=False),
    COIL_ID: Channel(COIL_ID, is_text=True),
    STRIP_WIDTH: Channel(STRIP_WIDTH, "mm", is_text=False),
    WELD: Channel(WELD, is_text=False),
    PIECE_LENGTH: Channel(PIECE_LENGTH, "m", is_text=False),
}
_PLAUSIBLE_WIDTHS = 2  # Beyond its training range by this many times that range, a sensor is bad.


def channel_of(name: str, station: Station, trained: Mapping[str, Parameter]) -> Channel:
    """`trained` are the model's parameters, by their keys. The station file overrides them."""
    key = reading_key(name)
    if key in trained:
        channel = _of_parameter(trained[key])
    elif key == reading_key(station.quality.product_from):
        channel = Channel(name, is_text=True)
    elif key in _BUILT_IN:
        channel = _BUILT_IN[key]
    else:
        channel = Channel(name, is_text=False if key in station.alarms.limited else None)
    settings = station.parameter_settings(name)
    return _with_settings(channel, settings) if settings else channel


def describe_valid_values(channel: Channel) -> str:
    if channel.trained and channel.trained.choices:
        return f"one of {', '.join(channel.trained.choices)}"
    if channel.is_text is not False:
        return f"up to {MAX_TEXT} characters"
    if math.isfinite(channel.low) or math.isfinite(channel.high):
        return f"a number from {channel.low:g} to {channel.high:g}"
    return "a number"


def _of_parameter(parameter: Parameter) -> Channel:
    margin = _PLAUSIBLE_WIDTHS * (parameter.high - parameter.low)
    return Channel(
        parameter.name,
        parameter.unit,
        is_text=bool(parameter.choices),
        low=parameter.low - margin,
        high=parameter.high + margin,
        trained=parameter,
    )


def _with_settings(channel: Channel, settings: ParameterSettings) -> Channel:
    is_text = channel.is_text
    if is_text is None and settings.text:
        is_text = True
    elif is_text is None and (settings.unit or (settings.min, settings.max) != (None, None)):
        is_text = False
    return replace(
        channel,
        unit=channel.unit if settings.unit is None else settings.unit,
        is_text=is_text,
        low=channel.low if settings.min is None else settings.min,
        high=channel.high if settings.max is None else settings.max,
        upstream_m=settings.upstream_m,
    )
