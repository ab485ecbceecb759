"""The simulated line's process parameters, and their pull on its defects."""

from collections.abc import Mapping
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Process:
    """One coil's settings. Each number drifts about its set point as the coil runs."""

    choices: Mapping[str, str]
    # Set point (-1 to 1), period in metres, and phase.
    swings: Mapping[str, tuple[float, float, float]]

    @classmethod
    def draw(cls, rng: Generator) -> "Process":
        return cls(
            {p.name: str(rng.choice(p.choices)) for p in PARAMETERS if p.choices},
            {
                p.name: (rng.uniform(-0.85, 0.85), rng.uniform(40, 300), rng.uniform(0, 7))
                for p in _NUMBERS
            },
        )

    def levels(self, position_m: float) -> dict[str, float]:
        """Numbers from -1 to 1 over their range, and 1 for each `parameter=choice` in force."""
        levels = {f"{name}={choice}": 1.0 for name, choice in self.choices.items()}
        for name, (set_point, period_m, phase) in self.swings.items():
            levels[name] = set_point + 0.15 * float(
                np.sin(2 * np.pi * position_m / period_m + phase)
            )
        return levels

    def readings(self, position_m: float) -> Readings:
        levels = self.levels(position_m)
        numbers = {p.name: p.low + (levels[p.name] + 1) / 2 * (p.high - p.low) for p in _NUMBERS}
        return {**numbers, **self.choices}


def pull(causes: Mapping[str, float], levels: Mapping[str, float]) -> float:
    return sum(weight * levels.get(cause, 0.0) for cause, weight in causes.items())
