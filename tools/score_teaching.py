"""Scores learning clean strip, on a real line and on the simulated one.

python tools/score_teaching.py DATA steel-without-severstal.onnx demo-without.onnx
"""

import argparse
from collections.abc import Collection, Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from inspector.domain.defects import UNKNOWN_TYPE
from inspector.domain.findings import Region
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Mask, Pixels
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from inspector.teaching.clean_strip import learn_clean_strip
from inspector.teaching.comparison import with_a_hole
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from training.data.labels import LabelledImage
from training.data.sets import read_set
from training.data.severity import MAX_SEVERITY
from training.recipe_file import load_recipe

_CRITICAL_TYPES = ["hole"]
_HOLES_PER_FRAME = 5
_CLEAN_FRAMES = 400
_SEVERE_FRAMES = 50
_MIN_SEVERE_PX = 1500


def _touches(region: Region, truth: Mask) -> bool:
    return bool(truth[region.box.slices][region.mask].any())


def _marks_defect(model: Model, image: Pixels, truth: Mask) -> bool:
    return any(_touches(region, truth) for region in inspect_image(model, image).regions)


def _drawn_holes_found(model: Model, items: list[LabelledImage]) -> list[bool]:
    """Draws holes on the clean images, and says for each hole whether the model finds it."""
    found = []
    for index, item in enumerate(items):
        if not item.labels.is_clean:
            continue
        first_seed = _HOLES_PER_FRAME * index
        for seed in range(first_seed, first_seed + _HOLES_PER_FRAME):
            if drawn := with_a_hole(item.image, seed):
                image, hole = drawn
                regions = inspect_image(model, image).regions
                marked_holes = [region for region in regions if region.type == "hole"]
                found.append(any(region.overlap_px(hole) for region in marked_holes))
    return found


def _describe(model: Model, items: list[LabelledImage]) -> str:
    clean_marked = []
    false_holes = 0
    defects_found = []
    for item in items:
        if item.labels.is_clean:
            regions = inspect_image(model, item.image).regions
            clean_marked.append(bool(regions))
            false_holes += sum(region.type == "hole" for region in regions)
        elif item.labels.mask is not None:
            defects_found.append(_marks_defect(model, item.image, item.labels.mask > 0))
    holes_found = _drawn_holes_found(model, items)
    return (
        f"clean frames marked {sum(clean_marked)} of {len(clean_marked)}, "
        f"false holes {false_holes}, "
        f"drawn holes found {sum(holes_found)} of {len(holes_found)}, "
        f"defective frames marked on a defect {sum(defects_found)} of {len(defects_found)}"
    )


def _teach(model: Model, clean_images: Iterable[Pixels], false_alarm_percent: float) -> None:
    frames: Iterable[tuple[Pixels, Readings]] = ((image, {}) for image in clean_images)
    learnt = learn_clean_strip(model, frames, false_alarm_percent, _CRITICAL_TYPES)
    model.card = model.card.model_copy(update={"baseline": learnt.baseline})


def score_real(data_folder: Path, model_file: str) -> None:
    recipe = load_recipe("severstal-taught")
    train = read_set(recipe, recipe.sets[0], data_folder, "train")
    clean_images = [item.image for item in train if item.labels.is_clean]
    val = list(read_set(recipe, recipe.sets[0], data_folder, "val"))
    model = Model(model_file)
    print(f"Severstal val, before: {_describe(model, val)}")
    for percent in (1, 15):
        _teach(model, clean_images, false_alarm_percent=percent)
        print(f"At {percent}% false alarms: {_describe(model, val)}")


def _simulated_line(defect_rate: float, left_out: Collection[str] = ()) -> SimulatedLine:
    return SimulatedLine(
        seed=5, columns=800, coil_length_m=1.28, defect_rate=defect_rate, left_out=left_out
    )


def _severe_defects(type_name: str) -> Iterator[tuple[Pixels, Mask]]:
    """Yields each image in which a large, severe defect of this type starts, with its mask."""
    line = _simulated_line(defect_rate=60, left_out=set(TYPE_NAMES) - {type_name})
    for number in count(start=2000):
        if any(flaw.severity == MAX_SEVERITY for flaw in line.flaws_starting_in(number)):
            _, severities = line.truth(number)
            truth = severities == MAX_SEVERITY
            if truth.sum() > _MIN_SEVERE_PX:
                yield line.image(number), truth


def score_simulated(model_file: str) -> None:
    """Scores a model on the types that it was never trained on."""
    model = Model(model_file)
    clean_line = _simulated_line(defect_rate=0)
    _teach(model, map(clean_line.image, range(_CLEAN_FRAMES)), false_alarm_percent=1)
    clean_profile = model.card.baseline
    assert clean_profile is not None
    other_images = map(clean_line.image, range(1000, 1000 + _CLEAN_FRAMES))
    marked = sum(bool(inspect_image(model, image).regions) for image in other_images)
    print(f"Simulated: {marked} of {_CLEAN_FRAMES} other clean frames are marked")
    for name in sorted(set(TYPE_NAMES) - set(model.card.type_names)):
        flagged = 0
        flagged_without_model = 0
        for image, truth in islice(_severe_defects(name), _SEVERE_FRAMES):
            flagged += _marks_defect(model, image, truth)
            regions = clean_profile.apply(image, find_strip(image), regions=())
            unknown = [region for region in regions if region.type == UNKNOWN_TYPE]
            flagged_without_model += any(_touches(region, truth) for region in unknown)
        print(
            f"{name}, severity 3: {flagged} of {_SEVERE_FRAMES} flagged; "
            f"{flagged_without_model} by the baseline alone"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("real_model")
    parser.add_argument("simulated_model")
    options = parser.parse_args()
    score_real(options.data, options.real_model)
    score_simulated(options.simulated_model)


if __name__ == "__main__":
    main()
