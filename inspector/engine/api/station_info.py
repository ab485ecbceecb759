"""What a window is told of how the station is set up."""

import uuid

from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.link.messages import StationInfo
from inspector.vision.card import SIMULATED_MODEL
from inspector.vision.model import Model


def station_info_of(station: Station, model: Model, run_id: str = "") -> StationInfo:
    """Refuses a model that lacks a type which the station file names."""
    station.require_types(model.card.name, model.identity.types)
    texts = [p.name for p in model.card.parameters if p.choices]
    texts += [name for name, settings in station.parameters.items() if settings.text]
    if limited := [name for name in texts if name.lower() in station.alarms.limited]:
        raise InspectorError(f"alarms.rules: {limited[0]} is text, and cannot have a limit")
    taught_mm = model.card.mm_per_px
    fed = station.feeds or station.is_simulated
    notices = {
        "No defect type is set to alarm.": not station.alarms.critical_types,
        SIMULATED_MODEL: model.card.simulated and not station.is_simulated,
        "Outputs are not driven, since the strip is not live.": (
            station.outputs and not station.drives_outputs
        ),
        "TEST: outputs are driven by strip that is not live.": (
            station.outputs and station.test_outputs and not station.is_live
        ),
        f"The model was taught at {taught_mm} mm a pixel.": taught_mm
        and not all(0.8 < camera.mm_per_px.across / taught_mm < 1.25 for camera in station.cameras),
        "No feed gives the model's process parameters.": model.card.parameters and not fed,
    }
    return StationInfo(
        run_id=run_id or uuid.uuid4().hex,
        station=station.name,
        settings_digest=station.digest,
        simulated=station.is_simulated,
        cameras=tuple(camera.view for camera in station.cameras),
        model=model.identity,
        critical_types=station.alarms.critical_types,
        provider=model.provider,
        no_gpu_reason=model.no_gpu_reason,
        grades=station.grades,
        notices=tuple(text for text, applies in notices.items() if applies),
    )
