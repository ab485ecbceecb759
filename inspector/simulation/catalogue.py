"""The simulated line's defect types: how each looks, how often it comes, and what causes it.

The causes are plausible and invented. Two pairs share a painter, so that only the process tells
them apart: oil and water spots, and dents and roll marks.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from numpy.random import Generator

from inspector.simulation import painters
from inspector.simulation.painters import Sprite


@dataclass(frozen=True)
class FlawType:
    """`causes` maps a parameter, or `parameter=choice`, to its pull on the log of the rate."""

    name: str
    paint: Callable[[Generator, int], Sprite]
    per_100_m: float
    causes: Mapping[str, float] = field(default_factory=dict)
    lowest_severity: int = 1
    at_edge: bool = False


CATALOGUE = (
    FlawType("hole", painters.hole, 0.7, {"tension": 0.8, "casting_speed": 0.5}, lowest_severity=3),
    FlawType(
        "edge_crack",
        painters.edge_crack,
        0.4,
        {"roll_force": 1.2, "steel_grade=HC340LA": 0.8},
        lowest_severity=2,
        at_edge=True,
    ),
    FlawType("fold", painters.fold, 0.4, {"tension": -1.5}, lowest_severity=2),
    FlawType(
        "scratches", painters.scratches, 4.0, {"lubricant_flow": -1.2, "surface_finish=bright": 0.5}
    ),
    FlawType("inclusion", painters.inclusion, 5.0, {"steel_grade=DC01": 0.8}),
    FlawType("linear", painters.sliver, 3.5, {"casting_speed": 1.4}),
    FlawType("patches", painters.patches, 1.5, {"oven_temperature": 1.5}),
    FlawType("crazing", painters.crazing, 0.8, {"oven_temperature": -1.2, "roll_force": 0.8}),
    FlawType("pitted_surface", painters.pitted_surface, 0.8, {"acid_concentration": 1.6}),
    FlawType(
        "rolled_in_scale",
        painters.rolled_in_scale,
        1.5,
        {"acid_concentration": -1.2, "coiling_temperature": 0.9},
    ),
    FlawType("macular", painters.macular, 2.0, {"coiling_temperature": -1.2}),
    FlawType("pit", painters.pit, 4.0, {"roll_force": 0.6, "surface_finish=rough": 0.5}),
    FlawType("oil_spot", painters.spot, 1.5, {"lubricant_flow": 2.4}),
    FlawType("water_spot", painters.spot, 1.5, {"dryer_temperature": -2.4}),
    FlawType("dent", painters.imprint, 1.2, {"tension": -0.8, "roll_wear": -1.4}),
    FlawType("roll_mark", painters.imprint, 1.2, {"roll_wear": 2.4}),
)
TYPE_NAMES = tuple(kind.name for kind in CATALOGUE)
