"""Process parameters: what the line was doing to the steel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspector.domain.errors import InspectorError

# Values by parameter name. One that is not known is left out, and is never given as zero.
Readings = Mapping[str, float | str]


@dataclass(frozen=True)
class Parameter:
    """A number that usually lies between `low` and `high`, or one of `choices`."""

    name: str
    unit: str = ""
    low: float = 0.0
    high: float = 1.0
    choices: tuple[str, ...] = ()

    @property
    def span(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()

    def takes(self, value: float | str | None) -> bool:
        try:
            return value is not None and not math.isnan(self.encode(value))
        except InspectorError:
            return False

    def is_outside(self, value: float | str | None) -> bool:
        if value is None or self.choices:
            return False
        number = self.encode(value)
        return number < self.low or number > self.high

    def encode(self, value: float | str) -> float:
        """Returns the model's input: the number, or the index of the choice. NaN is missing."""
        if self.choices:
            folded = [choice.casefold() for choice in self.choices]
            wanted = str(value).strip().casefold()
            if wanted not in folded:
                raise InspectorError(
                    f"{self.name} is one of {', '.join(self.choices)}, not '{value}'"
                )
            return float(folded.index(wanted))
        try:
            number = float(value)
        except ValueError:
            raise InspectorError(f"{self.name} is a number such as 12.5, not '{value}'") from None
        return number if math.isfinite(number) else math.nan


def encode_readings(parameters: Sequence[Parameter], readings: Readings) -> list[float]:
    return [p.encode(readings[p.name]) if p.name in readings else math.nan for p in parameters]
