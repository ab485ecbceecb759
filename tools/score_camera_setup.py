"""Scores the flat-field correction, ignored lanes and the warning of dirt, on real steel.

python -m tools.score_camera_setup DATA_FOLDER [--split val] [--only flat|lanes|dirt|time]

The sensor's steps, the vignetting and the streak of GC10 are real. All other faults are drawn.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from inspector.config.cameras import Camera, SimulatorSource
from inspector.config.flat_field import FlatField
from inspector.domain.defects import HOLE_TYPE
from inspector.domain.findings import Findings
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels, Span
from inspector.imaging.files import list_images, read_image
from inspector.simulation.line import SimulatedLine
from inspector.vision.adjustments import CameraAdjustments
from inspector.vision.edges import find_strip
from inspector.vision.flat_field import FlatFieldCorrector
from inspector.vision.flat_field_learner import FlatFieldLearner
from inspector.vision.health.dirt import MIN_BLOCK_ROWS, MIN_COILS, DirtMonitor, Streak
from inspector.vision.inspection import check_image, inspect_image
from inspector.vision.model import Model

CAMERA = Camera(source=SimulatorSource(kind="simulator"))
PLATE_STEP_COLUMNS = (4096, 8192, 12288)
LANE_PX = 60
LANE_FRAMES = 20
HOLE_GREY = 5
DIRT_ORDERS = 100
COILS_PER_ORDER = 10
SPOILERS: dict[str, Callable[[Pixels], Pixels]] = {
    "as it is": lambda lane: lane,
    "at half the light": lambda lane: lane // 2,
    "smeared": lambda lane: cv2.GaussianBlur(lane, (0, 0), 6),
    "black": lambda lane: np.full_like(lane, 2),
    "white": lambda lane: np.full_like(lane, 255),
}


def learnt_from(images: Sequence[Pixels]) -> FlatField:
    learner = FlatFieldLearner(CAMERA)
    for image in images:
        learner.add(image)
    return learner.result().flat_field


def steps_percent(image: Pixels) -> str:
    """Returns how much the grey steps at each border between two segments of the plate's sensor."""
    profile = image.mean(axis=0)
    ratios = [
        profile[at : at + 8].mean() / profile[at - 8 : at].mean() for at in PLATE_STEP_COLUMNS
    ]
    return " ".join(f"{100 * (ratio - 1):+5.1f}" for ratio in ratios)


def unevenness_percent(image: Pixels) -> float:
    """Returns the range of the strip's grey across its width, from the 2nd to the 98th centile."""
    left, right = find_strip(image).columns
    profile = np.median(image[:, left + 64 : right], axis=0)
    low, middle, high = np.quantile(profile, [0.02, 0.5, 0.98])
    return float(100 * (high - low) / middle)


def score_flat_field(data: Path) -> None:
    plates = {
        number: read_image(data / f"new-lines/plate/{number}.jpg") for number in (2, 3, 8, 17)
    }
    corrector = FlatFieldCorrector(learnt_from([plates[3], plates[8]]))
    print("Plate, learnt from frames 3 and 8. Steps in %, before and after:")
    for number, image in plates.items():
        print(f"  {number:2}: {steps_percent(image)}  {steps_percent(corrector.corrected(image))}")
    paths = sorted((data / "new-lines/gc10/images").glob("img_01_*"))
    one_coil = [path for path in paths if "425005700" in path.name]
    corrector = FlatFieldCorrector(learnt_from([read_image(path) for path in one_coil]))
    print("GC10 camera 1, learnt from coil 425005700. Unevenness in %, before and after:")
    for path in paths:
        image = read_image(path)
        after = unevenness_percent(corrector.corrected(image))
        print(f"  {path.stem}: {unevenness_percent(image):.0f}  {after:.0f}")


def second_frame(model: Model, first: Pixels, second: Pixels, lane: Span) -> Findings:
    """Returns the findings of the second of two frames, with this lane ignored."""
    camera = CAMERA.model_copy(update={"ignore_columns": (lane,)})
    adjustments = CameraAdjustments(camera, [HOLE_TYPE])
    adjustments.adjusted_frame(Frame(0, first))
    image = adjustments.adjusted_frame(Frame(1, second)).image
    assert image is not None
    return adjustments.adjusted_findings(inspect_image(model, image))


def has_hole_in(findings: Findings, lane: Span) -> bool:
    holes = (region for region in findings.regions if region.type == HOLE_TYPE)
    return any(hole.within(*lane) for hole in holes)


def score_lanes(steels: Sequence[Pixels]) -> None:
    model = Model("steel", "cpu", threads=1)
    counts: Counter[tuple[str, str]] = Counter()
    for steel in steels[:LANE_FRAMES]:
        middle = sum(find_strip(steel).columns) // 2
        lane = (middle - LANE_PX // 2, middle + LANE_PX // 2)
        columns = slice(*lane)
        plain = inspect_image(model, steel).regions
        covered = second_frame(model, steel, steel, lane).regions
        counts["as it is", "new marks"] += sum(not any(map(r.overlap_px, plain)) for r in covered)
        counts["as it is", "marks if not ignored"] += len(plain)
        for name, spoil in SPOILERS.items():
            spoilt = steel.copy()
            spoilt[:, columns] = spoil(steel[:, columns])
            counts[name, "fault if not ignored"] += bool(check_image(spoilt).fault)
            findings = second_frame(model, spoilt, spoilt, lane)
            counts[name, "fault"] += bool(findings.fault)
            counts[name, "false hole"] += has_hole_in(findings, lane)
            if name in ("black", "white"):
                continue
            for radius in (6, 12):
                holed = cv2.circle(spoilt.copy(), (middle, 128), radius, HOLE_GREY, -1)
                found = has_hole_in(second_frame(model, spoilt, holed, lane), lane)
                counts[name, f"hole of {2 * radius} px found"] += found
                found = has_hole_in(inspect_image(model, holed), lane)
                counts[name, f"hole of {2 * radius} px found if not ignored"] += found
    print(f"An ignored lane of {LANE_PX} columns, on {len(steels[:LANE_FRAMES])} frames:")
    for (name, what), count in counts.items():
        print(f"  {name}: {what}: {count}")


def reported_streaks(coils: Sequence[Findings]) -> list[Streak]:
    """Returns every streak that is reported at some time, if each frame makes one short coil."""
    monitor = DirtMonitor(coils[0].shape[1], mm_per_column=0.5, saved=())
    reported = {}
    for number, findings in enumerate([*coils, coils[-1]]):
        for _ in range(-(-MIN_BLOCK_ROWS // findings.shape[0])):
            monitor.add(findings, coil=number, run_m=0)
        reported.update({streak.first: streak for streak in monitor.streaks if streak.is_reported})
    return list(reported.values())


def with_dirt(image: Pixels, column: int, width_px: int, depth: float) -> Pixels:
    """Draws a soft shadow. `width_px` is its width at half its depth."""
    distance = (np.arange(image.shape[1]) - column) / (width_px / 2)
    return np.asarray(image * (1 - depth * 0.5 ** (distance**2))).round().astype(np.uint8)


def score_dirt(data: Path, steels: Sequence[Pixels]) -> None:
    gc10 = sorted((data / "new-lines/gc10/images").iterdir())
    for camera in ("01", "02", "03"):
        by_coil = {path.name.split("_")[2]: path for path in gc10 if f"img_{camera}" in path.name}
        streaks = reported_streaks([check_image(read_image(path)) for path in by_coil.values()])
        print(f"GC10 camera {camera}, {len(by_coil)} coils: {[each.first for each in streaks]}")
    plates = [check_image(read_image(data / f"new-lines/plate/{n}.jpg")) for n in (2, 3, 8, 17)]
    print(f"One plate, as 4 coils: {[each.first for each in reported_streaks(plates)]}")

    rng = np.random.default_rng(0)
    checked = [check_image(steel) for steel in steels]
    orders = [rng.permutation(len(steels))[:COILS_PER_ORDER] for _ in range(DIRT_ORDERS)]
    warned = sum(bool(reported_streaks([checked[index] for index in order])) for order in orders)
    print(f"Severstal, {COILS_PER_ORDER} coils of one frame each: {warned} of {DIRT_ORDERS} warned")
    lines = [SimulatedLine(seed) for seed in range(COILS_PER_ORDER)]
    streaks = reported_streaks([check_image(line.image(0)) for line in lines])
    print(f"Simulated, {COILS_PER_ORDER} coils: {len(streaks)} streaks")
    column = steels[0].shape[1] // 2
    for width_px in (3, 10, 30):
        for depth in (0.05, 0.1, 0.2):
            dirty = [check_image(with_dirt(steel, column, width_px, depth)) for steel in steels]
            found = Counter[int]()
            for order in orders:
                for count in (MIN_COILS, 2 * MIN_COILS):
                    streaks = reported_streaks([dirty[index] for index in order[:count]])
                    found[count] += any(abs(each.first - column) <= width_px for each in streaks)
            print(f"  {width_px} px, {depth:.0%} darker: found after so many coils: {dict(found)}")


def cpu_us(call: Callable[[], object], repeats: int = 320) -> float:
    started_s = time.process_time()
    for _ in range(repeats):
        call()
    return 1e6 * (time.process_time() - started_s) / repeats


def score_time(steels: Sequence[Pixels]) -> None:
    image = steels[0]
    model = Model("steel", "cpu", threads=1)
    findings = inspect_image(model, image)
    corrector = FlatFieldCorrector(learnt_from([SimulatedLine(1).image(n) for n in range(8)]))
    camera = CAMERA.model_copy(update={"ignore_columns": ((800, 820),)})
    lanes = CameraAdjustments(camera, [HOLE_TYPE])
    dirt = DirtMonitor(image.shape[1], mm_per_column=0.5, saved=())
    whole_us = cpu_us(lambda: inspect_image(model, image), repeats=40)
    calls: dict[str, Callable[[], object]] = {
        "flat field": lambda: corrector.corrected(image),
        "one ignored lane": lambda: (
            lanes.adjusted_frame(Frame(0, image)),
            lanes.adjusted_findings(findings),
        ),
        "dirt": lambda: dirt.add(findings, coil=1, run_m=0),
    }
    for name, call in calls.items():
        took_us = cpu_us(call)
        print(f"{name}: {took_us:.0f} µs, {took_us / whole_us:.1%} of a frame's inspection")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--only", choices=["flat", "lanes", "dirt", "time"])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    images = map(read_image, list_images(options.data / "severstal" / options.split))
    # The drawn faults lie in the middle of the image, which must be strip.
    steels = [image for image in images if find_strip(image).area_px > 0.6 * image.size]
    parts: dict[str, Callable[[], None]] = {
        "flat": lambda: score_flat_field(options.data),
        "lanes": lambda: score_lanes(steels),
        "dirt": lambda: score_dirt(options.data, steels),
        "time": lambda: score_time(steels),
    }
    for name, score in parts.items():
        if options.only in (None, name):
            score()


if __name__ == "__main__":
    main()
