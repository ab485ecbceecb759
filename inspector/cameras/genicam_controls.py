"""Reads and sets exposure, gain and trigger through the standard GenICam features."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from inspector.cameras.source import CameraError
from inspector.domain.controls import (
    DECIBELS,
    FREE_RUNNING,
    MICROSECONDS,
    Control,
    ControlName,
    ControlValue,
)


class Feature(Protocol):
    """One readable feature. Each maker's library has its own names for these calls."""

    @property
    def is_writable(self) -> bool: ...

    @property
    def value(self) -> float | str: ...

    @property
    def limits(self) -> tuple[float, float]: ...

    @property
    def step(self) -> int | None:
        """The step of a whole number, or None for a feature that takes any number."""

    @property
    def choices(self) -> tuple[str, ...]: ...

    def write(self, text: str) -> None: ...


class _NumberFeatures(NamedTuple):
    units: dict[str, str]  # By the feature's name. Older cameras have only the later names.
    automatic: str  # This feature lets the camera choose the value.


_NUMBERS: dict[ControlName, _NumberFeatures] = {
    "exposure": _NumberFeatures(
        {"ExposureTime": MICROSECONDS, "ExposureTimeAbs": MICROSECONDS, "ExposureTimeRaw": ""},
        automatic="ExposureAuto",
    ),
    "gain": _NumberFeatures({"Gain": DECIBELS, "GainAbs": DECIBELS, "GainRaw": ""}, "GainAuto"),
}
_TRIGGER_SELECTORS = ("LineStart", "FrameStart")  # The first that the camera has is used.
_DECIMALS = 3


class GenicamControls:
    """An `Adjustable` for an open camera.

    `find` returns None for a feature that the camera lacks. `paused` stops the acquisition for a
    moment, since many cameras lock their trigger while they run.
    """

    def __init__(
        self,
        find: Callable[[str], Feature | None],
        paused: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._find = find
        self._paused = paused

    def read_controls(self) -> tuple[Control, ...]:
        controls = [*map(self._read_number, _NUMBERS), self._read_trigger()]
        return tuple(filter(None, controls))

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        try:
            if isinstance(value, str):
                self._write_trigger(value)
            else:
                self._write_number(name, value)
        except Exception as error:  # Each maker's library has errors of its own.
            why = str(error).partition(" : ")[0]
            raise CameraError(f"{name}: the camera refuses {value} ({why})") from error

    def _number_feature(self, name: ControlName) -> tuple[Feature, str] | None:
        """Returns the feature of a control, and its unit."""
        for feature_name, unit in _NUMBERS[name].units.items():
            if feature := self._find(feature_name):
                return feature, unit
        return None

    def _read_number(self, name: ControlName) -> Control | None:
        found = self._number_feature(name)
        if found is None:
            return None
        feature, unit = found
        low, high = (round(float(limit), _DECIMALS) for limit in feature.limits)
        automatic = self._find(_NUMBERS[name].automatic)
        return Control(
            name,
            round(float(feature.value), _DECIMALS),
            unit,
            limits=(low, high),
            is_automatic=automatic is not None and automatic.value != "Off",
        )

    def _write_number(self, name: ControlName, value: float) -> None:
        automatic = self._find(_NUMBERS[name].automatic)
        if automatic and automatic.value != "Off":
            automatic.write("Off")
        found = self._number_feature(name)
        assert found is not None
        feature, _ = found
        with nullcontext() if feature.is_writable else self._paused():
            feature.write(str(_nearest(feature, value)))

    def _select_trigger(self) -> None:
        selector = self._find("TriggerSelector")
        if selector is None or not selector.is_writable:
            return
        offered = [name for name in _TRIGGER_SELECTORS if name in selector.choices]
        if offered and selector.value != offered[0]:
            selector.write(offered[0])

    def _read_trigger(self) -> Control | None:
        self._select_trigger()
        mode = self._find("TriggerMode")
        source = self._find("TriggerSource")
        if mode is None or source is None:
            return None
        # The station sends no software trigger, so that source would only blind the camera.
        inputs = [name for name in source.choices if not name.startswith("Software")]
        value = FREE_RUNNING if mode.value == "Off" else str(source.value)
        return Control("trigger", value, choices=(FREE_RUNNING, *inputs))

    def _write_trigger(self, value: str) -> None:
        mode = self._find("TriggerMode")
        source = self._find("TriggerSource")
        assert mode is not None
        assert source is not None
        with self._paused():
            if value == FREE_RUNNING:
                mode.write("Off")
            else:
                source.write(value)
                mode.write("On")


def _nearest(feature: Feature, value: float) -> float:
    """Returns the nearest value that a feature takes. The limits that we show are rounded."""
    low, high = feature.limits
    value = min(max(value, low), high)
    if feature.step is None:
        return value
    steps = min(round((value - low) / feature.step), (high - low) // feature.step)
    return int(low + steps * feature.step)
