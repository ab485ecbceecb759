import numpy as np

from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tests.training.examples import LINE
from training.data.labels import LabelledImage, Labels
from training.thresholds import ThresholdChooser, with_choices


def test_the_chosen_evidence_parts_labelled_marks_from_false_ones(monkeypatch):
    monkeypatch.setattr("training.thresholds._MIN_MARKS_PER_TYPE", 4)
    model = Model("demo")
    names = model.card.type_names
    images = [LINE.image(index) for index in range(16)]
    marks = [inspect_image(model, image).regions for image in images]
    # The labels say that only the strong marks are defects.
    items = [
        LabelledImage("", image, Labels(boxes=boxes))
        for image, regions in zip(images, marks, strict=True)
        for boxes in [[(names.index(r.type) + 1, r.box) for r in regions if r.evidence > 3000]]
    ]
    chooser = ThresholdChooser()
    chooser.add(model, "line", items)

    choices = chooser.choices()

    assert "hole" not in choices
    model.card = with_choices(model.card, choices)
    before = np.array([r.evidence for regions in marks for r in regions if r.type in choices])
    kept = [region for image in images for region in inspect_image(model, image).regions]
    after = np.array([region.evidence for region in kept if region.type in choices])
    assert (before < 1500).sum() >= 5
    assert (after < 1500).sum() == 0
    assert (after > 6000).sum() >= 0.9 * (before > 6000).sum() > 0
