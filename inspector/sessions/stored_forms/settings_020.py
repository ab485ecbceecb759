"""Reads the settings of a session from version 0.2.0, which stored only the station file's keys."""

from functools import lru_cache
from typing import Literal

from msgspec import Struct, structs

from inspector.sessions.settings import SessionSettings
from inspector.sessions.stored_forms.json_text import from_json
from inspector.sessions.stored_forms.settings import (
    ProductForm,
    QualityForm,
    SettingsForm,
    ViewForm,
    settings_from_form,
    with_default_product,
)

# That version judged a coil by this rule set if no other applied, and did not store it.
_DEFAULT_PRODUCT = ProductForm(
    grades=None, min_coverage_percent=98.0, min_piece_m=50.0, rules=[], specifications={}
)


class _Source(Struct):
    kind: str
    transport: str | None = None


class _Pair(Struct):
    across: float
    along: float


class _Camera(Struct):
    name: str
    side: Literal["top", "bottom"]
    source: _Source
    mm_per_px: _Pair
    offset_mm: _Pair


class _Parameter(Struct):
    unit: str | None


class _Alarms(Struct):
    critical_types: tuple[str, ...]


class _Station(Struct):
    name: str
    model: str | None
    cameras: list[_Camera]
    parameters: dict[str, _Parameter]
    alarms: _Alarms
    grades: dict[str, float]
    quality: QualityForm


@lru_cache(maxsize=16)
def settings_from_station_keys(text: str) -> SessionSettings:
    station = from_json(text, _Station)
    is_simulator = [camera.source.kind == "simulator" for camera in station.cameras]
    is_emulated = [camera.source.transport == "emulator" for camera in station.cameras]
    products = with_default_product(station.quality.products, _DEFAULT_PRODUCT)
    form = SettingsForm(
        name=station.name,
        simulated=any(is_simulator) or any(is_emulated),
        model=station.model or ("demo" if all(is_simulator) else "steel"),
        cameras=[_view_form(camera) for camera in station.cameras],
        critical_types=station.alarms.critical_types,
        units={name: given.unit for name, given in station.parameters.items() if given.unit},
        grades=station.grades,
        quality=structs.replace(station.quality, products=products),
    )
    return settings_from_form(form)


def _view_form(camera: _Camera) -> ViewForm:
    return ViewForm(
        name=camera.name,
        side=camera.side,
        across_mm_per_px=camera.mm_per_px.across,
        along_mm_per_px=camera.mm_per_px.along,
        left_mm=camera.offset_mm.across,
    )
