"""Simulates the line's process parameters, and their effect on its defects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inspector.domain.parameters import Parameter, Readings
from inspector.simulation.clean_surface import FINISHES

PARAMETERS = (
    Parameter("oven_temperature", "°C", 740, 880),
    Parameter("tension", "kN", 20, 60),
    Parameter("roll_force", "kN", 6_000, 14_000),
    Parameter("lubricant_flow", "l/min", 10, 50),
    Parameter("dryer_temperature", "°C", 70, 130),
    Parameter("acid_concentration", "g/l", 80, 180),
    Parameter("coiling_temperature", "°C", 540, 720),
    Parameter("casting_speed", "m/min", 0.9, 1.9),
    Parameter("roll_wear", "km", 0, 120),
    Parameter("steel_grade", choices=("DC01", "DC04", "HC340LA")),
    Parameter("surface_finish", choices=tuple(FINISHES)),
)
_NUMBERS = tuple(parameter for parameter in PARAMETERS if not parameter.choices)
_SWING_LEVEL = 0.15


class Swing(NamedTuple):
    """Describes how a number drifts about its set point, which is a level from -1 to 1."""

    set_point: float
    period_m: float
    phase: float

    def level(self, position_m: float) -> float:
        angle = 2 * np.pi * position_m / self.period_m + self.phase
        return self.set_point + _SWING_LEVEL * float(np.sin(angle))


@dataclass(frozen=True)
class Process:
    """Holds one coil's settings. Each number drifts about its set point as the coil runs."""

    choices: Mapping[str, str]
    swings: Mapping[str, Swing]

    @classmethod
    def draw(cls, rng: Generator) -> "Process":
        choices = {
            parameter.name: str(rng.choice(parameter.choices))
            for parameter in PARAMETERS
            if parameter.choices
        }
        swings = {
            parameter.name: Swing(
                set_point=rng.uniform(-0.85, 0.85),
                period_m=rng.uniform(40, 300),
                phase=rng.uniform(0, 7),
            )
            for parameter in _NUMBERS
        }
        return cls(choices, swings)

    def levels(self, position_m: float) -> dict[str, float]:
        """Returns each number as -1 to 1 over its range, and 1 for each `parameter=choice` made."""
        levels = {f"{name}={choice}": 1.0 for name, choice in self.choices.items()}
        for name, swing in self.swings.items():
            levels[name] = swing.level(position_m)
        return levels

    def readings(self, position_m: float) -> Readings:
        levels = self.levels(position_m)
        numbers = {}
        for parameter in _NUMBERS:
            share = (levels[parameter.name] + 1) / 2
            numbers[parameter.name] = parameter.low + share * (parameter.high - parameter.low)
        return {**numbers, **self.choices}


def pull(causes: Mapping[str, float], levels: Mapping[str, float]) -> float:
    """Returns how much these levels raise the logarithm of a defect type's rate."""
    return sum(weight * levels.get(cause, 0.0) for cause, weight in causes.items())
