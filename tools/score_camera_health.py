"""Scores the camera checks in both directions: faults that are found, and false faults.

python -m tools.score_camera_health DATA_FOLDER [--split val] [--lines 12]
    [--noise 1.5] [--jpeg QUALITY] [--only blur]

The steel is real and the faults are drawn. A line is made from one real frame, which is shifted
along the strip and given new sensor noise for each picture. With --jpeg, the noisy picture is then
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
GOOD_FRAMES = 12
BAD_FRAMES = 8
GRADUAL_FRAMES = 100
NOISE = np.random.default_rng(0).normal(0, 1, (1100, 2100)).astype(np.float32)

Change = Callable[[Floats, float], Floats]  # It applies a fault at a strength from 0 to 1.


def blur(sigma: float) -> Change:
    return lambda image, strength: cv2.GaussianBlur(image, (0, 0), max(sigma * strength, 0.01))


def lamp(share: float) -> Change:
    return lambda image, strength: image * np.float32(1 - (1 - share) * strength)


def glare(grey: float) -> Change:
    return lambda image, strength: image + np.float32(grey * strength)


def in_part(change: Change, first: float, last: float) -> Change:
    """Limits a fault to part of the strip's width. The part's borders are soft."""

    def apply(image: Floats, strength: float) -> Floats:
        left, right = find_strip(image.astype(np.uint8)).columns
        weight = np.zeros((1, image.shape[1]), np.float32)
        stop = left + int(last * (right - left)) if last < 1 else None
        weight[:, left + int(first * (right - left)) : stop] = 1
        return np.asarray(image + (change(image, strength) - image) * cv2.blur(weight, (15, 1)))

    return apply


FAULTS: dict[str, Change] = {
    "blur, σ 2 px": blur(2),
    "blur, σ 3 px": blur(3),
    "blur, σ 6 px": blur(6),
    "blur, σ 12 px": blur(12),
    "blur, σ 6 px, in 15% of the width": in_part(blur(6), 0.4, 0.55),
    "lamp at 30%": lamp(0.3),
    "lamp at 30%, in 15% of the width": in_part(lamp(0.3), 0.4, 0.55),
    "lamp off in 15% of the width": in_part(lamp(0.04), 0.4, 0.55),
    "lamp at 30% at one side": in_part(lamp(0.3), 0.7, 1),
    "lamp off at one side": in_part(lamp(0.04), 0.7, 1),
    "white glare in 15% of the width": in_part(glare(255), 0.4, 0.55),
    "glare of 80 levels in 15% of the width": in_part(glare(80), 0.4, 0.55),
}


@dataclass(frozen=True)
class Sensor:
    """It adds noise of this sigma, and then compresses the picture if it has a JPEG quality."""

    noise: float
    jpeg: int | None

    def check(self, steel: Floats | Pixels, top: int, left: int = 0) -> Findings:
        """`top` and `left` choose the noise."""
        noise = NOISE[top:, left:][: steel.shape[0], : steel.shape[1]]
        if noise.shape != steel.shape:
            noise = np.resize(NOISE, steel.shape)
        image = cv2.convertScaleAbs(np.maximum(steel + np.float32(self.noise) * noise, 0))
        if self.jpeg is None:
            return check_image(image)
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg])
        return check_image(np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)))

    def check_finished(self, image: Pixels, number: int) -> Findings:
        """A file or a simulated frame has noise of its own, so it gets more only with JPEG."""
        return self.check(image, number % 97) if self.jpeg else check_image(image)


def photographed(steel: Floats, number: int, sensor: Sensor) -> Findings:
    return sensor.check(np.roll(steel, 37 * number, axis=0), number % 97, number % 47)


def line_of(steel: Floats, frames: int, sensor: Sensor) -> list[Findings]:
    return [photographed(steel, number, sensor) for number in range(frames)]


def slices_of(steel: Floats, count: int, sensor: Sensor) -> Iterator[Findings]:
    """Yields what an area camera gives: pictures of 16 to 128 rows, from a tiled frame."""
    rng = np.random.default_rng(0)
    top = 0
    for number in range(count):
        rows = int(rng.integers(16, 129))
        piece = steel.take(range(top, top + rows), axis=0, mode="wrap")
        yield sensor.check(piece, 7 * number % 900)
        top += rows


def run(
    frames: Iterable[Findings], coil_frames: int = 10**9, restart_at: int | None = None
) -> list[CameraHealth]:
    monitor = CameraMonitor(0.5, ["hole"], is_played=True)
    results = []
    for number, findings in enumerate(frames):
        if number == restart_at:
            saved = msgspec.json.encode(monitor.reference)
            reference = msgspec.json.decode(saved, type=CameraReference)
            monitor = CameraMonitor(0.5, ["hole"], reference, is_played=True)
        coil = number // coil_frames
        results.append(monitor.check(findings, coil=coil, run_m=number * FRAME_M, length_m=FRAME_M))
    return results


def covers(results: list[CameraHealth], first_bad: int) -> bool:
    """Says whether the last frame is a gap that reaches back to the first bad frame."""
    gaps = [result.gap.from_run_m for result in results[first_bad:] if result.gap]
    return results[-1].gap is not None and min(gaps) <= first_bad * FRAME_M + 1e-6


def score_faults(steels: list[Floats], sensor: Sensor, only: str) -> None:
    print(f"\nFaults found, of {len(steels)} lines")
    print("| fault | sudden | for one frame | after a restart | at a new coil ", end="")
    print("| from the first frame ", end="")
    print("| in a loop of 4 frames | among unrelated frames ", end="")
    print("| in short pictures | gradual | warned first |")
    good = [line_of(steel, GOOD_FRAMES, sensor) for steel in steels]
    for name, change in FAULTS.items():
        if only not in name:
            continue
        bad = [line_of(change(steel, 1), BAD_FRAMES, sensor) for steel in steels]
        found: Counter[str] = Counter()
        for index, steel in enumerate(steels):
            line = good[index] + bad[index]
            found["sudden"] += covers(run(line), GOOD_FRAMES)
            brief = run(good[index] + bad[index][:1] + good[index])
            found["brief"] += any(result.gap for result in brief)
            found["restart"] += covers(run(line, restart_at=GOOD_FRAMES), GOOD_FRAMES)
            found["coil"] += covers(run(good[index - 1] + bad[index], GOOD_FRAMES), GOOD_FRAMES)
            found["first"] += covers(run(bad[index]), 0)
            loop = [good[(index + n % 4) % len(steels)][n] for n in range(GOOD_FRAMES)] * 2
            loop += [bad[(index + n % 4) % len(steels)][n] for n in range(BAD_FRAMES)] * 2
            found["loop"] += any(result.gap for result in run(loop)[2 * GOOD_FRAMES :])
            mixed = [good[(index + n) % len(steels)][0] for n in range(2 * len(steels))]
            mixed += [bad[(index + n) % len(steels)][0] for n in range(len(steels))]
            found["mixed"] += any(result.gap for result in run(mixed)[2 * len(steels) :])
            short = [*slices_of(steel, 50, sensor), *slices_of(change(steel, 1), 40, sensor)]
            found["short"] += covers(run(short), 50)
            strengths = np.linspace(0, 1, GRADUAL_FRAMES)
            decline = [photographed(change(steel, s), n, sensor) for n, s in enumerate(strengths)]
            results = run(good[index] * 3 + decline + bad[index])
            found["gradual"] += results[-1].gap is not None
            first = next((r for r in results if r.gap or r.warning or r.tear), None)
            found["warned"] += first is not None and first.gap is None and first.tear is None
        print(f"| {name} | {' | '.join(map(str, found.values()))} |")


def report(name: str, runs: Iterable[list[CameraHealth]]) -> None:
    counts: Counter[str] = Counter()
    frames = 0
    total = 0
    for results in runs:
        total += 1
        frames += len(results)
        kinds = Counter(result.gap.fault.name for result in results if result.gap)
        kinds.update("TORN" for result in results if result.tear)
        kinds.update("warning" for result in results if result.warning)
        counts += kinds
        counts["runs with a gap or tear"] += any(result.gap or result.tear for result in results)
    print(f"{name}: {total} runs, {frames} frames: {dict(+counts) or 'nothing'}")


def simulated(seed: int, sensor: Sensor) -> Iterator[Findings]:
    line = SimulatedLine(seed, coil_length_m=40 * FRAME_M, defect_rate=10)
    return (sensor.check_finished(line.image(number), number) for number in range(400))


def score_false_faults(data: Path, split: str, steels: list[Floats], sensor: Sensor) -> None:
    print("\nFalse faults")
    folders = [f"severstal/{split}", f"neu/{split}/images", f"cr7/{split}/images"]
    for folder in [*folders, "severstal/unlabelled", "new-lines/gc10", "new-lines/kolektor/clean"]:
        images = map(read_image, list_images(data / folder))
        frames = [sensor.check_finished(image, number) for number, image in enumerate(images)]
        report(f"{folder}, in order", [run(frames)])
        orders = (np.random.default_rng(seed).permutation(len(frames))[:100] for seed in range(20))
        report(f"{folder}, shuffled", (run(frames[index] for index in order) for order in orders))
    lines = [line_of(steel, GOOD_FRAMES, sensor) for steel in steels]
    count = len(lines)
    report("A line of one frame", (run(line * 4) for line in lines))
    tiled = (run(slices_of(steel, 100, sensor)) for steel in steels)
    report("A tiled frame, in short pictures", tiled)
    pairs = (lines[index - 1] + lines[index] for index in range(count))
    report("A new coil of another frame", (run(pair, GOOD_FRAMES) for pair in pairs))
    for size in (2, 4):
        loops = ([lines[(i + n) % count][n] for n in range(size)] * 15 for i in range(count))
        report(f"A loop of {size} frames", map(run, loops))
    smooth = [read_image(path)[300:556] for path in list_images(data / "new-lines/gc10")]
    smooth_lines = [line_of(image.astype(np.float32), GOOD_FRAMES, sensor) for image in smooth]
    report("A line of one GC10 frame", (run(line * 4) for line in smooth_lines))
    report("The simulator, 10 coils", (run(simulated(seed, sensor), 40) for seed in range(1, 5)))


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
