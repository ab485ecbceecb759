"""Finds validation images that are nearly the same as a training image."""

from collections.abc import Iterator

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels
from training.data.labels import Problem

_FINGERPRINT_SIDE_PX = 32
_MIN_SIMILARITY = 0.93


def fingerprint(image: Pixels) -> Floats:
    """Returns a small copy of the image's fine detail, scaled to a norm of 1.

    Lighting, edges and black holes are removed, because they look alike in unrelated images.
    """
    size = (_FINGERPRINT_SIDE_PX, _FINGERPRINT_SIDE_PX)
    small = cv2.resize(image.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.0)
    detail -= np.median(detail, axis=0)
    detail -= np.median(detail, axis=1, keepdims=True)
    limit = 2 * np.median(np.abs(detail))
    detail = np.clip(detail, -limit, limit)
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1e-6))


def find_near_copies(train: dict[str, Floats], val: dict[str, Floats]) -> Iterator[Problem]:
    """Compares fingerprints, given by image name.

    A copy is also found if it was rotated, mirrored, rescaled or saved again.
    """
    if not train:
        return
    train_names = list(train)
    train_vectors = np.stack([detail.ravel() for detail in train.values()])
    for name, detail in val.items():
        views = [np.rot90(side, turns).ravel() for side in (detail, detail.T) for turns in range(4)]
        similarity = (train_vectors @ np.stack(views, axis=1)).max(axis=1)
        if similarity.max() >= _MIN_SIMILARITY:
            original = train_names[similarity.argmax()]
            yield Problem(name, f"is a near-copy of {original} in train", fatal=False)
