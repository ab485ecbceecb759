import numpy as np
import pytest

from inspector.simulation.catalogue import CATALOGUE, TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from inspector.simulation.process import PARAMETERS


def test_a_frame_depends_only_on_seed_and_number():
    one, same, other = (SimulatedLine(seed, 512, defect_rate=50) for seed in (1, 1, 2))
    in_order = [one.image(number) for number in range(8)]
    assert np.array_equal(same.image(7), in_order[7])
    assert not np.array_equal(other.image(7), in_order[7])


def test_the_strip_is_mostly_clean():
    line = SimulatedLine(1, 512)
    assert 0.02 < np.mean([line.truth(number)[0].any() for number in range(1500)]) < 0.2


def test_coils_follow_each_other_with_dark_beyond_their_edges():
    line = SimulatedLine(1, 800, coil_length_m=12.8, defect_rate=0)
    assert [line.coil_id(99), line.coil_id(100)] == ["SIM-0001", "SIM-0002"]
    assert [line.position_m(99), line.position_m(100)] == pytest.approx([12.672, 0])
    last = line.image(99)
    first = line.image(100)
    assert last[:, :5].max() == last[:, -5:].max() < 12
    assert (last[-1] > 30).sum() != (first[0] > 30).sum()


def test_true_masks_lie_where_the_image_differs_from_clean_strip():
    marked, clean = (SimulatedLine(4, 800, defect_rate=rate) for rate in (40, 0))
    change = {True: [], False: []}
    for number in range(30):
        types, severity = marked.truth(number)
        assert np.array_equal(types > 0, severity > 0)
        difference = np.abs(marked.image(number).astype(int) - clean.image(number))
        for inside, values in change.items():
            values.append(difference[(types > 0) == inside])
    assert np.concatenate(change[True]).mean() > 10
    assert np.concatenate(change[False]).mean() < 0.2


@pytest.mark.parametrize("kind", CATALOGUE, ids=TYPE_NAMES)
def test_every_type_paints_at_every_severity_and_has_known_causes(kind):
    for severity in (1, 2, 3):
        gain, mask = kind.paint(np.random.default_rng(severity), severity)
        assert gain.shape == mask.shape
        assert mask.sum() > 30
        assert np.abs(gain[mask] - 1).max() > 0.1
    known = {p.name for p in PARAMETERS} | {f"{p.name}={c}" for p in PARAMETERS for c in p.choices}
    assert kind.causes
    assert set(kind.causes) <= known


def test_a_cause_makes_its_defect_more_common_and_worse():
    line = SimulatedLine(1, 512, coil_length_m=10, defect_rate=8)
    severities = {True: [], False: []}
    for number in range(2500):
        spots = [f.severity for f in line.flaws_starting_in(number) if f.type == "oil_spot"]
        severities[line.readings(number)["lubricant_flow"] > 30] += spots
    assert len(severities[True]) > 3 * len(severities[False]) > 0
    assert np.mean(severities[True]) > np.mean(severities[False])
