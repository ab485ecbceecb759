"""A camera's controls: its exposure, its gain and its trigger."""

import math
from dataclasses import dataclass
from typing import Literal

ControlName = Literal["exposure", "gain", "trigger"]
ControlValue = float | str

MICROSECONDS = "µs"
DECIBELS = "dB"
FREE_RUNNING = "off"  # With this trigger, a camera runs on its own clock.


@dataclass(frozen=True)
class Control:
    """Holds one control as the camera reports it.

    Exposure and gain are numbers. `unit` is empty if the camera counts in steps of its own, and
    `limits` is None if it does not give them. The trigger is one of `choices`.
    """

    name: ControlName
    value: ControlValue
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    is_automatic: bool = False  # The camera changes the value by itself, until it is set.

    @property
    def text(self) -> str:
        return self.text_of(self.value)

    def text_of(self, value: ControlValue) -> str:
        return value if isinstance(value, str) else f"{value:.10g} {self.unit}".strip()

    def objection_to(self, value: ControlValue) -> str | None:
        """Says why the camera cannot take this value, or returns None if it can."""
        if isinstance(self.value, str):
            return None if value in self.choices else f"choose from {', '.join(self.choices)}"
        if isinstance(value, str) or not math.isfinite(value):
            return "give a number"
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            return f"the camera takes {self.limits[0]:.10g} to {self.text_of(self.limits[1])}"
        return None

    def brightening_since(self, before: "Control") -> float:
        """Returns the logarithm of the greatest factor by which this change scales the image."""
        if isinstance(self.value, str) or isinstance(before.value, str):
            return 0.0
        if self.unit == MICROSECONDS and min(self.value, before.value) > 0:
            return math.log(self.value / before.value)
        difference = self.value - before.value
        if self.unit == DECIBELS:
            return difference / 20 * math.log(10)
        return difference * math.log(2)  # On Windows, each step of a USB camera doubles the light.
