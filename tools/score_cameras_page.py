"""Measures what the Cameras page costs, and how its focus figure follows a blur.

python -m tools.score_cameras_page FOLDER ...
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import msgspec
import numpy as np

from inspector.cameras.factory import open_source
from inspector.config.cameras import Camera, SimulatorSource
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels
from inspector.engine.clock import Clock
from inspector.engine.inputs.camera_tap import CameraTap
from inspector.imaging.files import list_images, read_image
from inspector.ui.cameras.measures import measure

_BLURS_PX = (0.0, 0.5, 1.0, 2.0, 4.0)
_NOISE_GREY = 1.0
_MAX_IMAGES = 40
_CALLS_WHILE_CLOSED = 100_000
_CALLS_WHILE_OPEN = 10


class _StandingLine:
    def travel_m(self) -> float:
        return 0.0

    def gauge_offset_m(self) -> float:
        return 0.0

    def is_stopped(self) -> bool:
        return True


def cpu_ms(work: Callable[[], object], calls: int) -> float:
    started_s = time.process_time()
    for _ in range(calls):
        work()
    return 1000 * (time.process_time() - started_s) / calls


def print_costs(image: Pixels) -> None:
    camera = Camera(source=SimulatorSource(kind="simulator"))
    tap = CameraTap(open_source(camera, 60, _StandingLine()), Clock())
    frame = Frame(0, image)

    def pass_frame() -> None:
        tap.serve()
        tap.put(frame)

    closed_ms = cpu_ms(pass_frame, _CALLS_WHILE_CLOSED)
    packing_ms = cpu_ms(lambda: msgspec.msgpack.encode(tap.snapshot(0, "")), _CALLS_WHILE_OPEN)
    measuring_ms = cpu_ms(lambda: measure(image), _CALLS_WHILE_OPEN)
    print(f"  {image.shape[1]}×{image.shape[0]}, page closed: {1000 * closed_ms:.1f} µs a frame")
    print(f"  page open: {packing_ms:.2f} ms to pack an image, {measuring_ms:.1f} ms to measure it")


def focus_by_blur(image: Pixels) -> list[float | None]:
    """Blurs the image as a lens would, and then adds a sensor's noise."""
    noise = _NOISE_GREY * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    figures = []
    for blur_px in _BLURS_PX:
        seen = cv2.GaussianBlur(image, (0, 0), blur_px) if blur_px else image
        noisy = np.clip(seen + noise, 0, 255).round().astype(np.uint8)
        figures.append(measure(noisy).focus(slice(None)))
    return figures


def print_focus(images: list[Pixels]) -> None:
    series = [list(filter(None, focus_by_blur(image))) for image in images]
    series = [figures for figures in series if len(figures) == len(_BLURS_PX)]
    falling = sum(figures == sorted(figures, reverse=True) for figures in series)
    print(f"  focus falls at every step in {falling} of {len(series)} images that have a figure")
    for index, blur_px in enumerate(_BLURS_PX):
        share = statistics.median(figures[index] / figures[0] for figures in series)
        print(f"  blur of σ {blur_px:g} px: {share:.0%} of the sharp figure")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    cv2.setNumThreads(1)
    for folder in parser.parse_args().folders:
        print(folder)
        images = [read_image(path) for path in list_images(folder)[:_MAX_IMAGES]]
        print_costs(images[-1])
        print_focus(images)


if __name__ == "__main__":
    main()
