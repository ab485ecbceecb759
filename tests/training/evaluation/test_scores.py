import numpy as np

from inspector.domain.findings import Findings
from inspector.domain.pixels import Box
from training.data.labels import Labels
from training.evaluation.scores import GroupScores


def test_a_box_labelled_set_gets_no_pixel_scores_from_its_clean_images():
    scores = GroupScores(["pit"], has_types=True, has_severity=True)
    nothing = np.zeros((9, 9), np.uint8)
    for labels in (Labels(mask=nothing), Labels([(1, Box(0, 0, 5, 5))])):
        scores.add(labels, Findings((9, 9), 81, (0, 9), ()), nothing, run="a")
    assert scores.figures() == {"found": 0, "typed": 0, "clean frames marked": 0}
