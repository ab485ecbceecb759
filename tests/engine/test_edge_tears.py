"""Tears in one edge, and the steps at a change of coil that look like them."""

import numpy as np
import pytest

from inspector.domain.findings import Findings, Region
from inspector.domain.frames import Frame
from inspector.domain.pixels import Box
from inspector.engine.booking.edge_steps import Place, StepJudge
from inspector.sessions.records import DefectRecord
from inspector.vision.model import Model
from tests.support import make_pipeline, titles
from tests.vision.test_openings import DARK, WHITE, box, disc, drawn

FRAME_M = 0.128


def played(model, image, coil_of=lambda number: "A", **camera):
    """Returns the pipeline, and its critical defects."""
    pipeline = make_pipeline(model, cameras=[{"source": {"kind": "folder", "path": "."}, **camera}])
    for number, frame in enumerate(np.split(image, len(image) // 256)):
        pipeline.step(Frame(number, frame, coil_id=coil_of(number)))
    records = [record for record in pipeline.drain()[0] if isinstance(record, DefectRecord)]
    defects = {record.defect.id: record.defect for record in records if record.defect.critical}
    return pipeline, list(defects.values())


@pytest.mark.parametrize("level", [DARK, WHITE])
@pytest.mark.parametrize("top", [512, 600])
@pytest.mark.parametrize("left", [95, 300], ids=["tear", "split"])
def test_a_long_opening_is_one_critical_defect(steel, left, top, level):
    width = 25 if left < 100 else 6
    pipeline, (defect,) = played(steel, drawn(box(left, top, width, 1000), level=level, frames=7))
    assert (defect.run_m, defect.length_mm) == pytest.approx((top / 2000, 500), abs=8)
    assert titles(pipeline) == ["Hole"]


def test_a_camera_with_no_edge_can_be_set_to_backlit(steel):
    image = drawn(disc(300, 300, 12), level=WHITE, frames=2, edges=False)
    assert len(played(steel, image, backlit=True)[1]) == 1


def test_a_coil_that_is_narrower_at_one_side_is_not_torn(steel):
    image = drawn(box(95, 4 * 256, 25, 5000), frames=16)
    pipeline, defects = played(steel, image, lambda number: "A" if number < 4 else "B")
    assert (defects, titles(pipeline)) == ([], [])


def judged(frames, narrow, near=()):
    """Returns the rows before each reported region, by frame. A plant may be 1 m late."""
    judge = StepJudge(delay_m=1.0)
    corner = Region("hole", 3, 1, Box(100, 0, 120, 256), np.ones((256, 20), bool), 5120)
    corner = Region(**vars(corner) | {"at_edge": True, "may_be_step": True})
    reported = {}
    for number in range(frames):
        is_narrow = number in narrow
        columns = (120 if is_narrow else 100, 700)
        findings = Findings((256, 800), 1, columns, (corner,) if is_narrow else ())
        place = Place(number * FRAME_M, (number + 1) * FRAME_M, 1, number in near)
        for region in judge.judge(findings, place).regions:
            reported[number] = region.rows_before
    return reported


def test_a_step_waits_for_a_late_coil_id():
    assert judged(20, narrow=range(2, 20), near=range(8, 16)) == {}


def test_a_step_with_no_new_coil_is_a_tear_from_its_start():
    assert judged(11, narrow=range(2, 20)) == {9: 7 * 256, 10: 0}


@pytest.mark.parametrize("near", [(), range(8)])
def test_a_step_that_comes_back_is_a_tear_at_once(near):
    assert judged(8, narrow=range(2, 4), near=near) == {4: 2 * 256}


def test_an_opening_alarms_with_a_model_that_has_no_holes():
    model = Model("steel", "cpu")
    types = tuple(
        kind.model_copy(update={"name": "punch"}) if kind.name == "hole" else kind
        for kind in model.card.types
    )
    model.card = model.card.model_copy(update={"types": types})
    pipeline = make_pipeline(model, alarms={"critical_types": ["dent"]})
    pipeline.step(Frame(0, drawn(disc(300, 100, 30))))
    assert titles(pipeline) == ["Hole"]
