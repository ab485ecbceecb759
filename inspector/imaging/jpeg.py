"""Finds damage in a JPEG file. OpenCV fills the lost part with grey, which looks like steel."""

import re

import simplejpeg  # type: ignore[import-untyped]

from inspector import MAX_IMAGE_PIXELS
from inspector.domain.pixels import Pixels

JPEG_START = b"\xff\xd8"
_EXIF = b"Exif\0\0"
FILL_GREY = 128
BLOCK_PX = 8
MAX_PADDING_BYTES = 256  # Some cameras pad their files. More spare bytes mean lost image data.
# These are libjpeg's words for image data that is missing or wrong.
_DAMAGE = re.compile(
    "premature end|bad huffman|bad arithmetic|instead of rst|inconsistent progression", re.I
)
_PADDING = re.compile(r"(\d+) extraneous bytes")


def decode_plain_jpeg(file: bytes) -> Pixels | None:
    """Decodes and checks a JPEG in one pass, as most cameras' files allow.

    Returns None for any other file: another format, one with a warning, or one that its EXIF data
    may turn. OpenCV has to decode those.
    """
    if not file.startswith(JPEG_START) or _EXIF in file:
        return None
    try:
        rows, columns, colours, _ = simplejpeg.decode_jpeg_header(file)
        if rows * columns > MAX_IMAGE_PIXELS or colours not in ("Gray", "YCbCr"):
            return None
        image: Pixels = simplejpeg.decode_jpeg(file, "GRAY", strict=True)
    except ValueError:
        return None
    return image.reshape(rows, columns)


def jpeg_damage(file: bytes, image: Pixels) -> str | None:
    """Describes the damage to a file that gave this image, or returns None if it has none."""
    if not file.startswith(JPEG_START):
        return None
    try:
        # The smallest size is the fastest, and it still reads all the data.
        simplejpeg.decode_jpeg(file, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        warning = str(error)
    else:
        return None
    padding = _PADDING.search(warning)
    if _DAMAGE.search(warning) or (padding and int(padding[1]) > MAX_PADDING_BYTES):
        return warning
    # The decoder gives only its first warning, so a harmless one can hide a file that breaks off.
    if (image[-1, -2 * BLOCK_PX :] == FILL_GREY).all():
        return "its data breaks off"
    return None
