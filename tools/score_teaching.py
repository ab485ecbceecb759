"""Scores learning clean strip, on a real line and on the simulated one.

python tools/score_teaching.py DATA steel-without-severstal.onnx demo-without.onnx
"""

import argparse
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
from training.data.labels import Labelled
from training.data.sets import read_set
from training.recipe_file import load_recipe


def _on(region: Region, truth: Mask) -> bool:
    return bool(truth[region.box.slices][region.mask].any())


def _describe(model: Model, frames: list[Labelled]) -> str:
    clean = [inspect_image(model, frame.image).regions for frame in frames if frame.labels.is_clean]
    found = [
        any(
            _on(region, frame.labels.mask > 0)
            for region in inspect_image(model, frame.image).regions
        )
        for frame in frames
        if not frame.labels.is_clean and frame.labels.mask is not None
    ]
    holed = (
        with_a_hole(f.image, 5 * i + n)
        for i, f in enumerate(frames)
        if f.labels.is_clean
        for n in range(5)
    )
    holes = [
        any(r.type == "hole" and r.overlap_px(hole) for r in inspect_image(model, image).regions)
        for image, hole in filter(None, holed)
    ]
    return (
        f"clean frames marked {sum(map(bool, clean))} of {len(clean)}, "
        f"false holes {sum(region.type == 'hole' for regions in clean for region in regions)}, "
        f"drawn holes found {sum(holes)} of {len(holes)}, "
        f"defective frames marked on a defect {sum(found)} of {len(found)}"
    )


def score_real(data: Path, file: str) -> None:
    recipe = load_recipe("severstal-taught")
    train, val = (list(read_set(recipe, recipe.sets[0], data, split)) for split in ("train", "val"))
    print(f"Severstal val, before: {_describe(model := Model(file), val)}")
    for percent in (1, 15):
        good: list[tuple[Pixels, Readings]] = [
            (frame.image, {}) for frame in train if frame.labels.is_clean
        ]
        lesson = learn_clean_strip(model, good, percent, ["hole"])
        model.card = model.card.model_copy(update={"baseline": lesson.baseline})
        print(f"At {percent}% false alarms: {_describe(model, val)}")


def score_simulated(file: str) -> None:
    model, clean = Model(file), SimulatedLine(5, 800, 1.28, 0)
    left_out = sorted(set(TYPE_NAMES) - set(model.card.type_names))
    baseline = learn_clean_strip(
        model, ((clean.image(n), {}) for n in range(400)), 1, ["hole"]
    ).baseline
    model.card = model.card.model_copy(update={"baseline": baseline})
    marked = sum(bool(inspect_image(model, clean.image(n)).regions) for n in range(1000, 1400))
    print(f"Simulated: {marked} of 400 other clean frames are marked")
    for name in left_out:
        line = SimulatedLine(5, 800, 1.28, 60, left_out=set(TYPE_NAMES) - {name})
        starts = (n for n in count(2000) if any(f.severity == 3 for f in line.flaws_starting_in(n)))
        cases = list(islice((n for n in starts if (line.truth(n)[1] == 3).sum() > 1500), 50))
        flagged = alone = 0
        for number in cases:
            image, truth = line.image(number), line.truth(number)[1] == 3
            flagged += any(_on(region, truth) for region in inspect_image(model, image).regions)
            spots = baseline.apply(image, find_strip(image), ())
            alone += any(spot.type == UNKNOWN_TYPE and _on(spot, truth) for spot in spots)
        print(
            f"{name}, severity 3: {flagged} of {len(cases)} flagged; {alone} by the baseline alone"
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
