"""Scores the search for welds on real frames, whole and cut into shorter frames.

python -m tools.score_welds DATA
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from inspector.domain.pixels import Pixels
from inspector.imaging.files import decode_grey, list_images, read_file
from inspector.vision.inspection import check_image
from inspector.vision.row_profile import RowProfile
from inspector.vision.welds import WeldFinder

# The row of each weld in GC10's frames. The publishers' boxes have only three of these six.
WELD_ROWS = {
    "img_01_424826100_00001": 984,
    "img_01_424826300_00950": 150,
    "img_02_3403405400_00930": 305,
    "img_02_425507200_00018": 328,
    "img_03_425391100_00017": 112,
    "img_03_425614600_00001": 266,
}
_TOLERANCE_ROWS = 30
_FRAME_ROWS = (256, 128, 64)
_PHASES = 16
_MM_PER_COLUMN = 0.5
_CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "as they are": lambda image: image,
    "upside down": lambda image: image[::-1, ::-1].copy(),
    "with 1.5 px of blur": lambda image: np.asarray(cv2.GaussianBlur(image, (0, 0), 1.5), np.uint8),
    "with the seam doubled": lambda image: np.minimum(image, np.vstack([image[:20], image[:-20]])),
    "with half the contrast along the strip": lambda image: np.asarray(
        cv2.addWeighted(image, 0.5, cv2.blur(image, (1, 101)), 0.5, 0), np.uint8
    ),
    "with half the light": lambda image: (image // 2).astype(np.uint8),
    "with noise of 5 grey levels": lambda image: np.asarray(
        np.clip(image + np.random.default_rng(0).normal(0, 5, image.shape), 0, 255), np.uint8
    ),
}


def weld_rows(image: Pixels, cuts: range = range(0)) -> list[float]:
    """Returns the rows at which welds are found, if the image is cut into frames at these rows."""
    finder = WeldFinder(_MM_PER_COLUMN)
    found = []
    top = 0
    for frame in np.split(image, list(cuts)):
        lines = finder.find(RowProfile.of(frame), check_image(frame))
        found += [top + line.middle for line in lines]
        top += len(frame)
    return found


def _images(folder: Path) -> Iterator[tuple[str, Pixels]]:
    for path in list_images(folder):
        yield path.stem, np.asarray(decode_grey(read_file(path)), np.uint8)


def _score_gc10(folder: Path) -> None:
    images = dict(_images(folder))
    for name, change in _CHANGES.items():
        changed = {stem: change(image) for stem, image in images.items()}
        _report(f"GC10 whole, {name}", changed, [range(0)], is_flipped=name == "upside down")
    for rows in _FRAME_ROWS:
        cuts = [range(rows // 2 + rows * n // _PHASES, 1000, rows) for n in range(_PHASES)]
        _report(f"GC10 in frames of {rows} rows", images, cuts, is_flipped=False)


def _report(title: str, images: dict[str, Pixels], cuts: list[range], *, is_flipped: bool) -> None:
    found = 0
    false = 0
    for stem, image in images.items():
        true_row = WELD_ROWS.get(stem, np.inf)
        true_row = len(image) - true_row if is_flipped else true_row
        for each in cuts:
            is_true = [abs(row - true_row) < _TOLERANCE_ROWS for row in weld_rows(image, each)]
            found += any(is_true)
            false += not all(is_true)
    welds = len(WELD_ROWS) * len(cuts)
    print(f"{title}: {found} of {welds} found; false in {false} of {len(images) * len(cuts)}")


def _score_without_welds(title: str, folders: list[Path], cuts: range = range(0)) -> None:
    results = {
        stem: weld_rows(image, cuts) for folder in folders for stem, image in _images(folder)
    }
    false = [stem for stem, rows in results.items() if rows]
    print(f"{title}: false in {len(false)} of {len(results)}", *false)


def _time(folder: Path) -> None:
    frames = [image for _, image in _images(folder)]
    findings = [check_image(frame) for frame in frames]
    started_s = time.process_time()
    profiles = [RowProfile.of(frame) for frame in frames]
    profiled_s = time.process_time()
    finder = WeldFinder(_MM_PER_COLUMN)
    for profile, found in zip(profiles, findings, strict=True):
        finder.find(profile, found)
    profile_ms = 1000 * (profiled_s - started_s) / len(frames)
    search_ms = 1000 * (time.process_time() - profiled_s) / len(frames)
    print(f"CPU for a Severstal frame: {profile_ms:.2f} ms to reduce, {search_ms:.2f} ms to search")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of real steel images")
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    _score_gc10(data / "new-lines/gc10/images")
    for part in sorted(path for path in (data / "severstal").iterdir() if path.is_dir()):
        _score_without_welds(f"Severstal {part.name}", [part])
    for name in ("neu", "cr7"):
        _score_without_welds(f"{name.upper()} val", [data / name / "val/images"])
    plate = [data / "new-lines/plate"]
    _score_without_welds("Plate whole", plate)
    _score_without_welds("Plate in frames of 256 rows", plate, range(256, 1024, 256))
    _time(data / "severstal/val")


if __name__ == "__main__":
    main()
