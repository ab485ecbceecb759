"""Times models from image file to defects, one frame after another.

python tools/time_frames.py FOLDER steel other.onnx ...
"""

import argparse
import time
from pathlib import Path

import numpy as np

from inspector.imaging.files import list_images, read_image
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    models = [Model(name) for name in options.models]
    times_ms: list[list[float]] = [[] for _ in models]
    # The models take turns on each file, so that a noisy machine slows them alike.
    for path in list_images(options.folder):
        for model, times in zip(models, times_ms, strict=True):
            started = time.perf_counter()
            inspect_image(model, read_image(path))
            times.append(1000 * (time.perf_counter() - started))
    for model, times in zip(models, times_ms, strict=True):
        median_ms, p99_ms = np.percentile(times, (50, 99))
        title = f"{model.card.name} on {model.provider}"
        print(f"{title}: median {median_ms:.1f} ms, 99% {p99_ms:.1f} ms")


if __name__ == "__main__":
    main()
