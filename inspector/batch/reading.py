"""Reads the image files of one run, and gives the files of one folder the same bit depth."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from inspector.batch.inputs import Input
from inspector.domain.pixels import Pixels
from inspector.imaging.depth import FolderDepth
from inspector.imaging.files import decode_grey, decode_or_none, from_bits, read_file


class ImageReader:
    def __init__(self, inputs: Iterable[Input], bits: int | None) -> None:
        folders: dict[Path, list[Path]] = defaultdict(list)
        for source in inputs:
            if not source.is_video:
                folders[source.path.parent].append(source.path)
        self._bits = bits
        self._depths = {
            folder: FolderDepth(files, decode_or_none) for folder, files in folders.items()
        }

    def read(self, path: Path) -> Pixels:
        """Returns eight-bit grey, or raises `UnreadableError`."""
        image = decode_grey(read_file(path))
        return from_bits(image, self._bits or self._depths[path.parent].bits(image))
