"""Scores the camera checks in both directions: faults that are found, and false faults.

python -m tools.score_camera_health DATA_FOLDER [--split val] [--lines 12]
    [--noise 1.5] [--jpeg QUALITY] [--only blur]

The steel is real and the faults are drawn. A line is made from one real frame, which is shifted
along the strip and given new sensor noise for each image. With --jpeg, the noisy image is then
compressed, as a network camera does. The model is not run.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np

from inspector.domain.findings import Findings
from inspector.domain.pixels import Floats, Pixels
from inspector.imaging.files import list_images, read_image
from inspector.simulation.line import SimulatedLine
from inspector.vision.edges import find_strip
from inspector.vision.health.monitor import CameraHealth, CameraMonitor
from inspector.vision.health.reference import CameraReference
from inspector.vision.inspection import check_image

FRAME_M = 0.128
MM_PER_COLUMN = 0.5
GOOD_FRAMES = 12
BAD_FRAMES = 8
GRADUAL_FRAMES = 100
SIMULATED_FRAMES_PER_COIL = 40
NOISE = np.random.default_rng(0).normal(0, 1, (1100, 2100)).astype(np.float32)

Change = Callable[[Floats, float], Floats]  # It applies a fault at a strength from 0 to 1.


def blur(sigma: float) -> Change:
    return lambda image, strength: cv2.GaussianBlur(image, (0, 0), max(sigma * strength, 0.01))


def lamp(share: float) -> Change:
    return lambda image, strength: image * np.float32(1 - (1 - share) * strength)


def glare(grey: float) -> Change:
    return lambda image, strength: image + np.float32(grey * strength)


def in_part(change: Change, start: float, end: float) -> Change:
    """Limits a fault to the part between two shares of the strip's width. Its borders are soft."""

    def apply(image: Floats, strength: float) -> Floats:
        left, right = find_strip(image.astype(np.uint8)).columns
        weight = np.zeros((1, image.shape[1]), np.float32)
        start_column = left + int(start * (right - left))
        end_column = left + int(end * (right - left)) if end < 1 else None
        weight[:, start_column:end_column] = 1
        soft_weight = cv2.blur(weight, (15, 1))
        return np.asarray(image + (change(image, strength) - image) * soft_weight)

    return apply


FAULTS: dict[str, Change] = {
    "blur, σ 2 px": blur(2),
    "blur, σ 3 px": blur(3),
    "blur, σ 6 px": blur(6),
    "blur, σ 12 px": blur(12),
    "blur, σ 6 px, in 15% of the width": in_part(blur(6), start=0.4, end=0.55),
    "lamp at 30%": lamp(0.3),
    "lamp at 30%, in 15% of the width": in_part(lamp(0.3), start=0.4, end=0.55),
    "lamp off in 15% of the width": in_part(lamp(0.04), start=0.4, end=0.55),
    "lamp at 30% at one side": in_part(lamp(0.3), start=0.7, end=1),
    "lamp off at one side": in_part(lamp(0.04), start=0.7, end=1),
    "white glare in 15% of the width": in_part(glare(255), start=0.4, end=0.55),
    "glare of 80 levels in 15% of the width": in_part(glare(80), start=0.4, end=0.55),
}
SITUATIONS = (
    "sudden",
    "for one frame",
    "after a restart",
    "at a new coil",
    "from the first frame",
    "in a loop of 4 frames",
    "among unrelated frames",
    "in short pictures",
    "gradual",
    "warned first",
)


@dataclass(frozen=True)
class Sensor:
    """A sensor that adds noise of this sigma, and then compresses if it has a JPEG quality."""

    noise: float
    jpeg: int | None

    def check(self, steel: Floats | Pixels, top: int, left: int = 0) -> Findings:
        """Takes an image of the steel, and checks it. `top` and `left` choose the noise."""
        noise = NOISE[top:, left:][: steel.shape[0], : steel.shape[1]]
        if noise.shape != steel.shape:
            noise = np.resize(NOISE, steel.shape)
        image = cv2.convertScaleAbs(np.maximum(steel + np.float32(self.noise) * noise, 0))
        if self.jpeg is None:
            return check_image(image)
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg])
        return check_image(np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)))

    def check_finished(self, image: Pixels, number: int) -> Findings:
        """Checks an image that has noise of its own. It gets more noise only with JPEG."""
        return self.check(image, top=number % 97) if self.jpeg else check_image(image)


def frame_of(steel: Floats, number: int, sensor: Sensor) -> Findings:
    """Checks one frame of a line. Each frame shifts the steel further, and has other noise."""
    shifted = np.roll(steel, 37 * number, axis=0)
    return sensor.check(shifted, top=number % 97, left=number % 47)


def line_of(steel: Floats, frames: int, sensor: Sensor) -> list[Findings]:
    return [frame_of(steel, number, sensor) for number in range(frames)]


def short_frames_of(steel: Floats, count: int, sensor: Sensor) -> Iterator[Findings]:
    """Yields what an area camera gives: frames of 16 to 128 rows, from a tiled image."""
    rng = np.random.default_rng(0)
    top = 0
    for number in range(count):
        rows = int(rng.integers(16, 129))
        piece = steel.take(range(top, top + rows), axis=0, mode="wrap")
        yield sensor.check(piece, top=7 * number % 900)
        top += rows


def monitor_frames(
    frames: Iterable[Findings], frames_per_coil: int = 10**9, restart_at: int | None = None
) -> list[CameraHealth]:
    """Passes the frames to a new monitor, and returns its result for each."""
    monitor = CameraMonitor(MM_PER_COLUMN, ["hole"], is_played=True)
    results = []
    for number, findings in enumerate(frames):
        if number == restart_at:
            saved = msgspec.json.encode(monitor.reference)
            reference = msgspec.json.decode(saved, type=CameraReference)
            monitor = CameraMonitor(MM_PER_COLUMN, ["hole"], reference, is_played=True)
        coil = number // frames_per_coil
        results.append(monitor.check(findings, coil=coil, run_m=number * FRAME_M, length_m=FRAME_M))
    return results


def gap_covers(results: list[CameraHealth], first_bad: int) -> bool:
    """Says whether the last frame is a gap that reaches back to the first bad frame."""
    gaps = [result.gap.from_run_m for result in results[first_bad:] if result.gap]
    return results[-1].gap is not None and min(gaps) <= first_bad * FRAME_M + 1e-6


def any_gap(results: list[CameraHealth]) -> bool:
    return any(result.gap for result in results)


def try_fault(
    index: int,
    steel: Floats,
    change: Change,
    sensor: Sensor,
    good_lines: list[list[Findings]],
    bad_lines: list[list[Findings]],
) -> dict[str, bool]:
    """Says in which of the `SITUATIONS` a fault is found on the line with this index."""
    good = good_lines[index]
    bad = bad_lines[index]
    count = len(good_lines)

    sudden = monitor_frames(good + bad)
    brief = monitor_frames(good + bad[:1] + good)
    restarted = monitor_frames(good + bad, restart_at=GOOD_FRAMES)
    new_coil = monitor_frames(good_lines[index - 1] + bad, frames_per_coil=GOOD_FRAMES)

    good_loop = [good_lines[(index + n % 4) % count][n] for n in range(GOOD_FRAMES)] * 2
    bad_loop = [bad_lines[(index + n % 4) % count][n] for n in range(BAD_FRAMES)] * 2
    looped = monitor_frames(good_loop + bad_loop)

    good_unrelated = [good_lines[(index + n) % count][0] for n in range(2 * count)]
    bad_unrelated = [bad_lines[(index + n) % count][0] for n in range(count)]
    unrelated = monitor_frames(good_unrelated + bad_unrelated)

    good_short = list(short_frames_of(steel, count=50, sensor=sensor))
    bad_short = list(short_frames_of(change(steel, 1), count=40, sensor=sensor))
    short = monitor_frames(good_short + bad_short)

    strengths = np.linspace(0, 1, GRADUAL_FRAMES)
    decline = [frame_of(change(steel, strength), n, sensor) for n, strength in enumerate(strengths)]
    gradual = monitor_frames(good * 3 + decline + bad)

    return {
        "sudden": gap_covers(sudden, first_bad=GOOD_FRAMES),
        "for one frame": any_gap(brief),
        "after a restart": gap_covers(restarted, first_bad=GOOD_FRAMES),
        "at a new coil": gap_covers(new_coil, first_bad=GOOD_FRAMES),
        "from the first frame": gap_covers(monitor_frames(bad), first_bad=0),
        "in a loop of 4 frames": any_gap(looped[len(good_loop) :]),
        "among unrelated frames": any_gap(unrelated[len(good_unrelated) :]),
        "in short pictures": gap_covers(short, first_bad=len(good_short)),
        "gradual": gradual[-1].gap is not None,
        "warned first": warns_first(gradual),
    }


def warns_first(results: list[CameraHealth]) -> bool:
    """Says whether a warning comes before any gap or tear."""
    for result in results:
        if result.gap or result.tear:
            return False
        if result.warning:
            return True
    return False


def score_faults(steels: list[Floats], sensor: Sensor, only: str) -> None:
    print(f"\nFaults found, of {len(steels)} lines")
    print(f"| fault | {' | '.join(SITUATIONS)} |")
    good_lines = [line_of(steel, GOOD_FRAMES, sensor) for steel in steels]
    for name, change in FAULTS.items():
        if only not in name:
            continue
        bad_lines = [line_of(change(steel, 1), BAD_FRAMES, sensor) for steel in steels]
        outcomes = [
            try_fault(index, steel, change, sensor, good_lines, bad_lines)
            for index, steel in enumerate(steels)
        ]
        found = [sum(outcome[situation] for outcome in outcomes) for situation in SITUATIONS]
        print(f"| {name} | {' | '.join(map(str, found))} |")


def report(name: str, runs: Iterable[list[CameraHealth]]) -> None:
    """Prints how many gaps, tears and warnings the runs have."""
    counts: Counter[str] = Counter()
    frames = 0
    run_count = 0
    for results in runs:
        run_count += 1
        frames += len(results)
        kinds = Counter(result.gap.fault.name for result in results if result.gap)
        kinds.update("TORN" for result in results if result.tear)
        kinds.update("warning" for result in results if result.warning)
        counts += kinds
        counts["runs with a gap or tear"] += any(result.gap or result.tear for result in results)
    occurred = {kind: count for kind, count in counts.items() if count}
    print(f"{name}: {run_count} runs, {frames} frames: {occurred or 'nothing'}")


def simulated_frames(seed: int, sensor: Sensor) -> Iterator[Findings]:
    line = SimulatedLine(seed, coil_length_m=SIMULATED_FRAMES_PER_COIL * FRAME_M, defect_rate=10)
    numbers = range(10 * SIMULATED_FRAMES_PER_COIL)
    return (sensor.check_finished(line.image(number), number) for number in numbers)


def score_false_faults(data: Path, split: str, steels: list[Floats], sensor: Sensor) -> None:
    print("\nFalse faults")
    folders = [f"severstal/{split}", f"neu/{split}/images", f"cr7/{split}/images"]
    for folder in [*folders, "severstal/unlabelled", "new-lines/gc10", "new-lines/kolektor/clean"]:
        images = map(read_image, list_images(data / folder))
        frames = [sensor.check_finished(image, number) for number, image in enumerate(images)]
        report(f"{folder}, in order", [monitor_frames(frames)])
        orders = (np.random.default_rng(seed).permutation(len(frames))[:100] for seed in range(20))
        report(
            f"{folder}, shuffled",
            (monitor_frames(frames[index] for index in order) for order in orders),
        )
    lines = [line_of(steel, GOOD_FRAMES, sensor) for steel in steels]
    count = len(lines)
    report("A line of one frame", (monitor_frames(line * 4) for line in lines))
    tiled = (monitor_frames(short_frames_of(steel, 100, sensor)) for steel in steels)
    report("A tiled frame, in short pictures", tiled)
    pairs = (lines[index - 1] + lines[index] for index in range(count))
    report(
        "A new coil of another frame",
        (monitor_frames(pair, frames_per_coil=GOOD_FRAMES) for pair in pairs),
    )
    for size in (2, 4):
        loops = ([lines[(i + n) % count][n] for n in range(size)] * 15 for i in range(count))
        report(f"A loop of {size} frames", map(monitor_frames, loops))
    smooth = [read_image(path)[300:556] for path in list_images(data / "new-lines/gc10")]
    smooth_lines = [line_of(image.astype(np.float32), GOOD_FRAMES, sensor) for image in smooth]
    report("A line of one GC10 frame", (monitor_frames(line * 4) for line in smooth_lines))
    simulated_runs = (
        monitor_frames(simulated_frames(seed, sensor), frames_per_coil=SIMULATED_FRAMES_PER_COIL)
        for seed in range(1, 5)
    )
    report("The simulator, 10 coils", simulated_runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--lines", type=int, default=12, help="lines for each fault")
    parser.add_argument("--noise", type=float, default=1.5, help="sigma of the sensor's noise")
    parser.add_argument("--jpeg", type=int, help="quality of the JPEG that follows the noise")
    parser.add_argument("--only", default="", help="score only faults with this in their name")
    options = parser.parse_args()
    images = map(read_image, list_images(options.data / "severstal" / options.split))
    # A frame that is mostly background has no room for a fault in part of its width.
    wide = (image for image in images if find_strip(image).area_px > image.size / 2)
    steels = [image.astype(np.float32) for image in wide]
    sensor = Sensor(options.noise, options.jpeg)
    score_false_faults(options.data, options.split, steels, sensor)
    if options.lines:
        score_faults(steels[: options.lines], sensor, options.only)


if __name__ == "__main__":
    main()
