"""The stored form of the settings that a session was recorded with.

They are not checked again when they are read, so a later rule cannot refuse an earlier session.
"""

from datetime import time
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Struct

from inspector.config.quality import (
    DEFAULT_PRODUCT,
    GradingRule,
    Product,
    QualitySettings,
    Specification,
)
from inspector.config.station import Station
from inspector.domain.frames import Scale, View
from inspector.sessions.errors import DamagedError
from inspector.sessions.settings import SessionSettings
from inspector.sessions.stored_forms.json_text import from_json, to_json


class GradingRuleForm(Struct, frozen=True):
    name: str
    allowed: int
    verdict: Literal["hold", "reject"]
    types: tuple[str, ...]
    min_severity: int
    min_length_mm: float
    min_width_mm: float
    min_area_mm2: float
    side: Literal["top", "bottom"] | None
    zone: Literal["edge", "centre"] | None
    edge_mm: float


class SpecificationForm(Struct, frozen=True):
    low: float | None
    high: float | None


class ProductForm(Struct, frozen=True):
    grades: dict[str, float] | None
    min_coverage_percent: float
    min_piece_m: float
    rules: list[GradingRuleForm]
    specifications: dict[str, SpecificationForm]


class QualityForm(Struct, frozen=True):
    product_from: str
    products: dict[str, ProductForm]
    subgroup_m: float
    roll_diameters_mm: dict[str, float]
    shifts: dict[str, time]
    time_zone: str | None


class ViewForm(Struct, frozen=True):
    name: str
    side: Literal["top", "bottom"]
    across_mm_per_px: float
    along_mm_per_px: float
    left_mm: float
    ignored_columns: tuple[tuple[int, int], ...] = ()
    backlit: bool | None = None


class SettingsForm(Struct, frozen=True):
    name: str
    simulated: bool
    model: str
    cameras: list[ViewForm]
    critical_types: tuple[str, ...]
    units: dict[str, str]
    grades: dict[str, float]
    quality: QualityForm


def settings_to_json(station: Station) -> str:
    form = SettingsForm(
        name=station.name,
        simulated=station.is_simulated,
        model=station.model_name,
        cameras=[_view_to_form(camera.view) for camera in station.cameras],
        critical_types=station.alarms.critical_types,
        units={name: given.unit for name, given in station.parameters.items() if given.unit},
        grades=station.grades,
        quality=_quality_to_form(station.quality),
    )
    return to_json(form)


@lru_cache(maxsize=16)  # Most sessions have the same settings as the one before.
def settings_from_json(text: str) -> SessionSettings:
    return settings_from_form(from_json(text, SettingsForm))


def settings_from_form(form: SettingsForm) -> SessionSettings:
    return SessionSettings(
        name=form.name,
        is_simulated=form.simulated,
        model_name=form.model,
        views=tuple(_view_from_form(camera) for camera in form.cameras),
        critical_types=form.critical_types,
        parameter_units=form.units,
        grades=form.grades,
        quality=_quality_from_form(form.quality),
    )


def with_default_product(
    products: dict[str, ProductForm], default: ProductForm
) -> dict[str, ProductForm]:
    """Adds the built-in rule set, unless the station file gave a default of its own."""
    if any(name.casefold() == DEFAULT_PRODUCT for name in products):
        return products
    return {**products, DEFAULT_PRODUCT: default}


def _view_to_form(view: View) -> ViewForm:
    return ViewForm(
        name=view.name,
        side=view.side,
        across_mm_per_px=view.scale.across,
        along_mm_per_px=view.scale.along,
        left_mm=view.left_mm,
        ignored_columns=view.ignored_columns,
        backlit=view.backlit,
    )


def _view_from_form(form: ViewForm) -> View:
    scale = Scale(across=form.across_mm_per_px, along=form.along_mm_per_px)
    return View(form.name, form.side, scale, form.left_mm, form.ignored_columns, form.backlit)


def _quality_to_form(quality: QualitySettings) -> QualityForm:
    products = {name: _product_to_form(product) for name, product in quality.products.items()}
    return QualityForm(
        product_from=quality.product_from,
        products=with_default_product(products, _product_to_form(Product())),
        subgroup_m=quality.subgroup_m,
        roll_diameters_mm=quality.roll_diameters_mm,
        shifts=quality.shifts,
        time_zone=quality.time_zone.key if quality.time_zone else None,
    )


def _quality_from_form(form: QualityForm) -> QualitySettings:
    try:
        time_zone = ZoneInfo(form.time_zone) if form.time_zone else None
    except (ZoneInfoNotFoundError, ValueError) as error:
        raise DamagedError(f"this PC does not know the time zone {form.time_zone}") from error
    return QualitySettings.model_construct(
        product_from=form.product_from,
        products={name: _product_from_form(product) for name, product in form.products.items()},
        subgroup_m=form.subgroup_m,
        roll_diameters_mm=form.roll_diameters_mm,
        shifts=form.shifts,
        time_zone=time_zone,
    )


def _product_to_form(product: Product) -> ProductForm:
    return ProductForm(
        grades=product.grades,
        min_coverage_percent=product.min_coverage_percent,
        min_piece_m=product.min_piece_m,
        rules=[_rule_to_form(rule) for rule in product.rules],
        specifications={
            name: SpecificationForm(low=limits.low, high=limits.high)
            for name, limits in product.specifications.items()
        },
    )


def _product_from_form(form: ProductForm) -> Product:
    return Product.model_construct(
        grades=form.grades,
        min_coverage_percent=form.min_coverage_percent,
        min_piece_m=form.min_piece_m,
        rules=[_rule_from_form(rule) for rule in form.rules],
        specifications={
            name: Specification.model_construct(low=limits.low, high=limits.high)
            for name, limits in form.specifications.items()
        },
    )


def _rule_to_form(rule: GradingRule) -> GradingRuleForm:
    return GradingRuleForm(
        name=rule.name,
        allowed=rule.allowed,
        verdict=rule.verdict,
        types=rule.types,
        min_severity=rule.min_severity,
        min_length_mm=rule.min_length_mm,
        min_width_mm=rule.min_width_mm,
        min_area_mm2=rule.min_area_mm2,
        side=rule.side,
        zone=rule.zone,
        edge_mm=rule.edge_mm,
    )


def _rule_from_form(form: GradingRuleForm) -> GradingRule:
    return GradingRule.model_construct(
        name=form.name,
        allowed=form.allowed,
        verdict=form.verdict,
        types=form.types,
        min_severity=form.min_severity,
        min_length_mm=form.min_length_mm,
        min_width_mm=form.min_width_mm,
        min_area_mm2=form.min_area_mm2,
        side=form.side,
        zone=form.zone,
        edge_mm=form.edge_mm,
    )
