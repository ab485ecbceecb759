import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.config.targets import trial_station
from inspector.domain.errors import InspectorError
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from inspector.simulation.process import PARAMETERS
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tests.support import strip

HOLED = strip(holes=[(300, 100)])


@pytest.fixture(scope="module")
def demo():
    return Model("demo", "cpu")


def any_value(parameter):
    if parameter.choices:
        return st.sampled_from(parameter.choices)
    return st.floats(parameter.low, parameter.high) | st.sampled_from(
        [0, -1e30, 1e30, math.nan, math.inf]
    )


@given(st.fixed_dictionaries({}, optional={p.name: any_value(p) for p in PARAMETERS}))
def test_missing_or_wrong_parameters_never_hide_a_plain_hole(demo, readings):
    (hole,) = inspect_image(demo, HOLED, readings).regions
    assert (hole.type, hole.severity) == ("hole", 3)
    assert hole.confidence > 0.9


def test_the_process_tells_an_oil_spot_from_a_water_spot(demo):
    line = SimulatedLine(9, 640, defect_rate=5)
    number = next(
        n
        for n in range(5000)
        for flaw in line.flaws_starting_in(n)
        if flaw.type == "oil_spot" and flaw.box.bottom < 256 * (n + 1)
    )
    for expected, flow, dryer in (("oil_spot", 48, 125), ("water_spot", 12, 75)):
        readings = {**line.readings(number), "lubricant_flow": flow, "dryer_temperature": dryer}
        found = {
            region.type for region in inspect_image(demo, line.image(number), readings).regions
        }
        assert found & {"oil_spot", "water_spot"} == {expected}


@pytest.mark.parametrize(
    ("readings", "message"),
    [({"tension": "4,5"}, "a number such as"), ({"steel_grade": "X"}, "one of DC01")],
)
def test_a_value_that_is_no_value_is_refused(demo, readings, message):
    with pytest.raises(InspectorError, match=message):
        inspect_image(demo, HOLED, readings)


def test_the_line_that_a_newcomer_sees_raises_only_true_alarms(demo):
    station = trial_station(None)
    line = SimulatedLine(station.cameras[0].source.seed)
    critical = station.alarms.critical_types
    numbers = [TYPE_NAMES.index(name) + 1 for name in critical]
    alarmed = set()
    for number in range(500):
        findings = inspect_image(demo, line.image(number), line.readings(number))
        if any(region.type in critical for region in findings.regions):
            alarmed.add(number)
            assert np.isin(line.truth(number)[0], numbers).any()
    assert line.position_m(min(alarmed)) == pytest.approx(20, abs=1)
