"""Reads, writes and lists image files."""

import os
import re
from pathlib import Path

import cv2
import numpy as np

from inspector import MAX_IMAGE_PIXELS
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Pixels
from inspector.imaging.depth import guess_bits
from inspector.imaging.jpeg import decode_plain_jpeg, jpeg_damage

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"})
MAX_FILE_BYTES = 2**30
_OWN_RESULTS = (".types.png", ".severity.png", ".overlay.jpg")


class UnreadableError(InspectorError):
    """Says why a file cannot be read. The caller knows which file."""


def read_image(path: Path) -> Pixels:
    return decode_image(read_file(path))


def read_file(path: Path) -> bytes:
    """Returns a file's bytes. Unlike `cv2.imread`, it takes any path on Windows."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(error.strerror) from error


def decode_image(file: bytes) -> Pixels:
    """Returns an eight-bit grey image, whatever the file's depth and colours."""
    image = decode_grey(file)
    return from_bits(image, guess_bits(image))


def decode_grey(file: bytes) -> Pixels:
    """Returns a grey image at the file's own depth, which is 8 or 16 bits."""
    if not file:
        raise UnreadableError("the file is empty")
    if (image := decode_plain_jpeg(file)) is not None:
        return image
    try:
        flags = cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH
        _, pages = cv2.imdecodemulti(np.frombuffer(file, np.uint8), flags, range=(0, 2))
    except cv2.error as error:
        limit = f"{MAX_IMAGE_PIXELS // 10**6} million pixels"
        raise UnreadableError(f"damaged, or larger than the limit of {limit}") from error
    if not pages:
        raise UnreadableError("not an image, or damaged")
    if len(pages) > 1:
        raise UnreadableError("it has several pages; save each as a file of its own")
    if pages[0].dtype not in (np.uint8, np.uint16):
        raise UnreadableError(f"its pixels are {pages[0].dtype}; save it with 8 or 16 bits")
    damage = jpeg_damage(file, pages[0])
    if damage:
        raise UnreadableError(f"damaged: {damage}")
    return pages[0]


def decode_or_none(path: Path) -> Pixels | None:
    """Returns a file's grey values at their own depth, or None if it cannot be read."""
    try:
        return decode_grey(read_file(path))
    except UnreadableError:
        return None


def from_bits(image: Pixels, bits: int) -> Pixels:
    """Converts values of this depth to eight bits. It always copies, as drivers reuse buffers."""
    if image.dtype == np.uint8:
        return image.copy()
    return np.asarray(np.minimum(image >> (bits - 8), 255), np.uint8)


def encode_image(suffix: str, image: Pixels, jpeg_quality: int = 95) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, jpeg_quality) if suffix == ".jpg" else ()
    encoded, data = cv2.imencode(suffix, image, options)
    if not encoded:
        raise InspectorError(f"an image of this size cannot be saved as {suffix}")
    return data.tobytes()


def write_image(path: Path, image: Pixels) -> None:
    path.write_bytes(encode_image(path.suffix, image))


def list_images(folder: Path, suffixes: frozenset[str] = IMAGE_SUFFIXES) -> list[Path]:
    """Lists the images in a folder and its subfolders, with frame2 before frame10.

    Hidden files, and the results of `inspector inspect`, are left out.
    """

    def refuse(error: OSError) -> None:
        raise InspectorError(f"{error.filename}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [
            Path(parent, name)
            for name in names
            if os.path.splitext(name)[1].lower() in suffixes  # noqa: PTH122 - Path is slow in bulk.
            and not name.startswith(".")
            and not name.endswith(_OWN_RESULTS)
        ]
    return sorted(found, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", str(path).casefold())
    # Every second part is a run of digits.
    key = [int(part) if index % 2 else part for index, part in enumerate(parts)]
    return key, str(path)
