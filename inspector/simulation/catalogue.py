"""Lists the simulated defect types: how each looks, how often it comes, and what causes it.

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
    """Describes one simulated defect type.

    `causes` maps a parameter, or `parameter=choice`, to its effect on the logarithm of the rate.
    """

    name: str
    paint: Callable[[Generator, int], Sprite]
    per_100_m: float
    causes: Mapping[str, float] = field(default_factory=dict)
    min_severity: int = 1
    at_edge: bool = False


CATALOGUE = (
    FlawType(
        "hole",
        painters.hole,
        per_100_m=0.7,
        causes={"tension": 0.8, "casting_speed": 0.5},
        min_severity=3,
    ),
    FlawType(
        "edge_crack",
        painters.edge_crack,
        per_100_m=0.4,
        causes={"roll_force": 1.2, "steel_grade=HC340LA": 0.8},
        min_severity=2,
        at_edge=True,
    ),
    FlawType("fold", painters.fold, per_100_m=0.4, causes={"tension": -1.5}, min_severity=2),
    FlawType(
        "scratches",
        painters.scratches,
        per_100_m=4.0,
        causes={"lubricant_flow": -1.2, "surface_finish=bright": 0.5},
    ),
    FlawType("inclusion", painters.inclusion, per_100_m=5.0, causes={"steel_grade=DC01": 0.8}),
    FlawType("linear", painters.sliver, per_100_m=3.5, causes={"casting_speed": 1.4}),
    FlawType("patches", painters.patches, per_100_m=1.5, causes={"oven_temperature": 1.5}),
    FlawType(
        "crazing",
        painters.crazing,
        per_100_m=0.8,
        causes={"oven_temperature": -1.2, "roll_force": 0.8},
    ),
    FlawType(
        "pitted_surface", painters.pitted_surface, per_100_m=0.8, causes={"acid_concentration": 1.6}
    ),
    FlawType(
        "rolled_in_scale",
        painters.rolled_in_scale,
        per_100_m=1.5,
        causes={"acid_concentration": -1.2, "coiling_temperature": 0.9},
    ),
    FlawType("macular", painters.macular, per_100_m=2.0, causes={"coiling_temperature": -1.2}),
    FlawType(
        "pit", painters.pit, per_100_m=4.0, causes={"roll_force": 0.6, "surface_finish=rough": 0.5}
    ),
    FlawType("oil_spot", painters.spot, per_100_m=1.5, causes={"lubricant_flow": 2.4}),
    FlawType("water_spot", painters.spot, per_100_m=1.5, causes={"dryer_temperature": -2.4}),
    FlawType("dent", painters.imprint, per_100_m=1.2, causes={"tension": -0.8, "roll_wear": -1.4}),
    FlawType("roll_mark", painters.imprint, per_100_m=1.2, causes={"roll_wear": 2.4}),
)
TYPE_NAMES = tuple(kind.name for kind in CATALOGUE)
