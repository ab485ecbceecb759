"""Scores how many openings alarm, and how many false holes there are.

python -m tools.score_openings DATA [--split val] [--trials 200] [--model steel]
"""

import argparse
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from inspector.config.station import Station
from inspector.domain.defects import HOLE_TYPE, Defect
from inspector.domain.frames import Frame
from inspector.domain.pixels import Box, Pixels
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.imaging.files import list_images, read_image
from inspector.sessions.records import DefectRecord
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tools.drawn_openings import FRAME_ROWS, KINDS, Steel, Trial, draw

_STEEL_COLUMNS = 640
_SHOULDER_PX = 8
_CR7_HOLE_CLASS = "4"
_GC10_OPENINGS = ("1_chongkong", "3_yueyawan")
_CONDITIONS: dict[str, Callable[[Pixels], Pixels]] = {
    "as taken": lambda image: image,
    "blur of 3 px": lambda image: cv2.GaussianBlur(image, (0, 0), 3),
    "a third of the light": lambda image: cv2.convertScaleAbs(image, alpha=1 / 3),
}


def clean_steel(data: Path, split: str) -> list[Steel]:
    """Returns the Severstal frames with no label, and the frames of GC10 with none of a weld."""
    folder = data / "severstal" / split
    labels = (folder / "train.csv").read_text("utf-8")
    paths = [path for path in list_images(folder / "train_images") if path.stem not in labels]
    paths += [path for path in list_images(data / "new-lines" / "gc10") if not _true_holes(path)]
    found = []
    for path in paths:
        image = read_image(path)[:FRAME_ROWS]
        strip = find_strip(image)
        left = int(strip.left.max()) + _SHOULDER_PX
        if strip.right.min() - left >= _STEEL_COLUMNS + _SHOULDER_PX and not strip.ends:
            found.append(Steel(image[:, left : left + _STEEL_COLUMNS], path.name))
    return found


def _overlap(one: Box, other: Box) -> bool:
    across = one.left < other.right and other.left < one.right
    return across and one.top < other.bottom and other.top < one.bottom


def _holes(model: Model, image: Pixels) -> list[Box]:
    return [r.box for r in inspect_image(model, image).regions if r.type == HOLE_TYPE]


def is_found_frame_by_frame(model: Model, trial: Trial) -> bool:
    """Says whether any frame shows the opening by itself, as `inspect` sees a folder."""
    first = trial.opening.top // FRAME_ROWS
    last = trial.opening.bottom // FRAME_ROWS
    return any(
        _overlap(box.moved(0, number * FRAME_ROWS), trial.opening)
        for number in range(first, last + 1)
        for box in _holes(model, trial.frames[number])
    )


def critical_defects(model: Model, trial: Trial) -> tuple[int, int]:
    """Plays the frames to an engine. Returns its critical defects at the opening, and elsewhere."""
    camera = {"source": {"kind": "folder", "path": "."}}
    station = Station.model_validate({"name": "Openings", "cameras": [camera]})
    pipeline = Pipeline(station, model, Clock(), Checkpoint())
    for number, image in enumerate(trial.frames):
        pipeline.step(Frame(number, image))
    pipeline.finish()
    defects: dict[int, Defect] = {}
    for record in pipeline.drain()[0]:
        if isinstance(record, DefectRecord):
            defects = {key: defect for key, defect in defects.items() if key not in record.absorbed}
            defects[record.defect.id] = record.defect
    scale = station.cameras[0].view.scale
    start_m = scale.metres(trial.opening.top)
    end_m = scale.metres(trial.opening.bottom)
    critical = [defect for defect in defects.values() if defect.critical]
    true_count = sum(defect.run_m <= end_m and start_m <= defect.end_run_m for defect in critical)
    return true_count, len(critical) - true_count


def score_drawn(model: Model, steels: list[Steel], trials: int, *, verbose: bool) -> None:
    print("| drawn | light | engine | counted twice | with a false hole | frame by frame |")
    print("|---|---|---|---|---|---|")
    for backlit in (False, True):
        for seed, (name, make_shape) in enumerate(KINDS.items()):
            rng = np.random.default_rng([seed, backlit])
            counts: Counter[str] = Counter()
            for index in range(trials):
                trial = draw(steels[index % len(steels)], make_shape(rng), rng, backlit=backlit)
                true_count, false_count = critical_defects(model, trial)
                faults = {
                    "missed": true_count == 0,
                    "twice": true_count > 1,
                    "false": false_count > 0,
                    "missed alone": not is_found_frame_by_frame(model, trial),
                }
                found_faults = [fault for fault, is_true in faults.items() if is_true]
                counts.update(found_faults)
                if verbose and found_faults:
                    print(f"  {index}: {', '.join(found_faults)}: {trial.description}")
            print(
                f"| {name} | {'backlit' if backlit else 'front'} "
                f"| {trials - counts['missed']} of {trials} | {counts['twice']} "
                f"| {counts['false']} | {trials - counts['missed alone']} of {trials} |"
            )


def _true_holes(path: Path) -> list[Box]:
    """Returns the labelled openings of an image of CR7 or GC10."""
    voc = path.parent.parent / "annotations" / f"{path.stem}.xml"
    yolo = path.parent.parent / "labels" / f"{path.stem}.txt"
    if voc.exists():
        return [
            Box(
                *(
                    int(item.findtext(f"bndbox/{key}", ""))
                    for key in ("xmin", "ymin", "xmax", "ymax")
                )
            )
            for item in ElementTree.parse(voc).iter("object")
            if item.findtext("name") in _GC10_OPENINGS
        ]
    return list(_yolo_holes(yolo, path)) if yolo.exists() else []


def _yolo_holes(labels: Path, image: Path) -> Iterator[Box]:
    for line in labels.read_text("utf-8").splitlines():
        kind, *shares = line.split()
        if kind == _CR7_HOLE_CLASS:
            size = np.array(read_image(image).shape[::-1])
            centre, extent = np.array(shares, float).reshape(2, 2) * size
            yield Box(*np.r_[centre - extent / 2, centre + extent / 2].round().astype(int).tolist())


def score_real(model: Model, data: Path, split: str) -> None:
    folders = [f"{name}/{split}/images" for name in ("cr7", "neu")]
    folders += [f"severstal/{split}/train_images", "severstal/unlabelled", "new-lines/gc10/images"]
    folders += [f"new-lines/{name}" for name in ("plate", "xsdd", "kolektor")]
    print(f"\n| set | images | false holes | real openings | {' | '.join(_CONDITIONS)} |")
    print("|---|---|---|---|---|---|---|")
    for folder in folders:
        paths = [path for path in list_images(data / folder) if "mask" not in path.name]
        counts: Counter[str] = Counter()
        for path in paths:
            image = read_image(path)
            truths = _true_holes(path)
            holes = _holes(model, image)
            counts["false"] += sum(not any(_overlap(h, t) for t in truths) for h in holes)
            counts["real"] += len(truths)
            for condition, change in _CONDITIONS.items() if truths else ():
                holes = _holes(model, change(image))
                counts[condition] += sum(any(_overlap(h, t) for h in holes) for t in truths)
        cells = [len(paths), counts["false"], counts["real"], *map(counts.__getitem__, _CONDITIONS)]
        print(f"| {folder} | {' | '.join(map(str, cells))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--trials", type=int, default=200, help="for each row of the table")
    parser.add_argument("--model", default="steel")
    parser.add_argument("--only", choices=["drawn", "real"])
    parser.add_argument("--verbose", action="store_true", help="name each trial that fails")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    logging.disable()  # Each trial raises an alarm.
    model = Model(options.model, "cpu", threads=1)
    if options.only != "real":
        steels = clean_steel(options.data, options.split)
        score_drawn(model, steels, options.trials, verbose=options.verbose)
    if options.only != "drawn":
        score_real(model, options.data, options.split)


if __name__ == "__main__":
    main()
