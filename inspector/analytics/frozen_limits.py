"""Keeps the control limits that a supervisor has frozen, in the data folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from inspector.analytics.spc import Limits
from inspector.domain.errors import InspectorError
from inspector.files import replace_file

_FILE_NAME = "control-limits.json"


@dataclass(frozen=True)
class FrozenLimits:
    """`since` and `until` are the times of the first and last subgroups of the baseline."""

    limits: Limits
    who: str
    time: float
    since: float
    until: float


# The field names of these three forms are the stored format, so they never change.
class _LimitsForm(msgspec.Struct):
    count: int
    centre: float
    size: float
    sigma: float
    sigma_by_range: float
    sigma_by_deviation: float
    overdispersion: float
    steady_centre: float
    steady_margin: float


class _FrozenForm(msgspec.Struct):
    limits: _LimitsForm
    who: str
    time: float
    since: float
    until: float


class _FileForm(msgspec.Struct):
    limits: dict[str, _FrozenForm]
    format: Literal[1] = 1


def read_frozen_limits(place: Path) -> dict[str, FrozenLimits]:
    """Returns all frozen limits, by the key of their chart."""
    path = place / _FILE_NAME
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_FileForm)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except msgspec.DecodeError as error:
        raise InspectorError(f"{path}: is damaged, or from a later version") from error
    return {key: _from_form(form) for key, form in stored.limits.items()}


def save_frozen_limits(place: Path, chart_key: str, frozen: FrozenLimits) -> None:
    all_frozen = {**read_frozen_limits(place), chart_key: frozen}
    stored = _FileForm({key: _to_form(entry) for key, entry in all_frozen.items()})
    replace_file(place / _FILE_NAME, msgspec.json.encode(stored))


def _to_form(frozen: FrozenLimits) -> _FrozenForm:
    limits = _LimitsForm(
        count=frozen.limits.count,
        centre=frozen.limits.centre,
        size=frozen.limits.size,
        sigma=frozen.limits.sigma,
        sigma_by_range=frozen.limits.sigma_by_range,
        sigma_by_deviation=frozen.limits.sigma_by_deviation,
        overdispersion=frozen.limits.overdispersion,
        steady_centre=frozen.limits.steady_centre,
        steady_margin=frozen.limits.steady_margin,
    )
    return _FrozenForm(
        limits=limits, who=frozen.who, time=frozen.time, since=frozen.since, until=frozen.until
    )


def _from_form(form: _FrozenForm) -> FrozenLimits:
    limits = Limits(
        count=form.limits.count,
        centre=form.limits.centre,
        size=form.limits.size,
        sigma=form.limits.sigma,
        sigma_by_range=form.limits.sigma_by_range,
        sigma_by_deviation=form.limits.sigma_by_deviation,
        overdispersion=form.limits.overdispersion,
        steady_centre=form.limits.steady_centre,
        steady_margin=form.limits.steady_margin,
    )
    return FrozenLimits(
        limits=limits, who=form.who, time=form.time, since=form.since, until=form.until
    )
