"""Simulated frames, and the faults that the tests draw on them."""

import functools

import cv2
import numpy as np

from inspector.simulation.line import SimulatedLine

COLUMNS = 800
FRAME_M = 0.128


@functools.cache
def _line(seed):
    return SimulatedLine(seed, columns=COLUMNS, defect_rate=0)


def steel(number, seed=6):
    return _line(seed).image(number)


def with_noise(image, seed=0):
    noise = np.random.default_rng(seed).normal(0, 1.5, image.shape)
    return np.clip(image + noise, 0, 255).round().astype(np.uint8)


def blurred(image, sigma, columns=slice(None)):
    changed = image.copy()
    changed[:, columns] = with_noise(cv2.GaussianBlur(image, (0, 0), sigma))[:, columns]
    return changed


def lit(image, share, columns=slice(None), stray=0):
    changed = image.copy()
    changed[:, columns] = np.clip(image[:, columns] * float(share) + stray, 0, 255)
    return changed


def holed(image, centre=(200, 128)):
    return cv2.circle(image.copy(), centre, 20, 8, -1)


def without(image, rows=slice(None), columns=slice(None)):
    changed = image.copy()
    changed[rows, columns] = 7
    return changed


def filmed(image, noise, quality, blur=0, seed=0):
    """Does what a camera does, in its order: the lens, the sensor's noise, and then JPEG."""
    seen = image.astype(np.float32)
    if blur:
        seen = cv2.GaussianBlur(seen, (0, 0), blur)
    seen += np.random.default_rng(seed).normal(0, noise, image.shape)
    seen = np.clip(seen, 0, 255).round().astype(np.uint8)
    if quality is None:
        return seen
    _, data = cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
