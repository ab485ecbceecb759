"""Tells a window how the station is set up."""

import uuid
from collections.abc import Iterator

from inspector.config.station import Station
from inspector.domain.controls import FREE_RUNNING
from inspector.domain.defects import HOLE_TYPE
from inspector.domain.errors import InspectorError
from inspector.domain.readings import reading_key
from inspector.link.messages import StationInfo
from inspector.vision.card import SIMULATED_MODEL
from inspector.vision.model import Model

_MIN_SCALE_RATIO = 0.8
_MAX_SCALE_RATIO = 1.25


def with_critical_openings(station: Station, model: Model) -> Station:
    """Makes `hole` critical for a model that has no such type, unless no type is critical.

    Such a station's file had no reason to name it, and its openings must still alarm.
    """
    types = station.alarms.critical_types
    if not types or HOLE_TYPE in (*types, *model.card.type_names):
        return station
    alarms = station.alarms.model_copy(update={"critical_types": (*types, HOLE_TYPE)})
    return station.model_copy(update={"alarms": alarms})


def station_info_of(station: Station, model: Model, run_id: str = "") -> StationInfo:
    """Raises `InspectorError` if the model does not fit the station file."""
    station.require_types(model.card.name, model.identity.types)
    _refuse_limits_on_text(station, model)
    return StationInfo(
        run_id=run_id or uuid.uuid4().hex,
        station=station.name,
        settings_digest=station.digest,
        simulated=station.is_simulated,
        cameras=tuple(camera.view for camera in station.cameras),
        model=model.identity,
        critical_types=with_critical_openings(station, model).alarms.critical_types,
        provider=model.provider,
        no_gpu_reason=model.no_gpu_reason,
        grades=station.grades,
        notices=tuple(_notices(station, model)),
    )


def _refuse_limits_on_text(station: Station, model: Model) -> None:
    names = [parameter.name for parameter in model.card.parameters if parameter.choices]
    names += [name for name, settings in station.parameters.items() if settings.text]
    limited = [name for name in names if reading_key(name) in station.alarms.limited]
    if limited:
        raise InspectorError(f"alarms.rules: {limited[0]} is text, and cannot have a limit")


def _notices(station: Station, model: Model) -> Iterator[str]:
    """Yields what is amiss without being an alarm."""
    card = model.card
    for camera in station.cameras:
        if camera.controls.trigger == FREE_RUNNING and not camera.is_area_scan:
            yield f"The trigger of camera {camera.name} is off, so its lengths are wrong."
    if not station.alarms.critical_types:
        yield "No defect type is set to alarm."
    if card.simulated and not station.is_simulated:
        yield SIMULATED_MODEL
    if station.outputs and not station.drives_outputs:
        yield "Outputs are not driven, since the strip is not live."
    if station.outputs and station.test_outputs and not station.is_live:
        yield "TEST: outputs are driven by strip that is not live."
    if card.mm_per_px:
        ratios = [camera.mm_per_px.across / card.mm_per_px for camera in station.cameras]
        if not all(_MIN_SCALE_RATIO < ratio < _MAX_SCALE_RATIO for ratio in ratios):
            yield f"The model was taught at {card.mm_per_px} mm a pixel."
    if card.parameters and not (station.feeds or station.is_simulated):
        yield "No feed gives the model's process parameters."
