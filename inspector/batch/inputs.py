"""Lists the files to inspect, and names their results so that none overwrites another."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from inspector.cameras.video import VIDEO_SUFFIXES
from inspector.domain.errors import InspectorError
from inspector.imaging.files import IMAGE_SUFFIXES, list_images


@dataclass(frozen=True)
class Input:
    """`name` is the file as results.json gives it, and `stem` starts its results' paths."""

    path: Path
    name: str
    stem: str

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES


def list_inputs(paths: Iterable[Path]) -> tuple[list[Input], dict[str, str]]:
    """Returns the files, and the reason for each folder that gave none."""
    depths: dict[Path, int] = {}  # How many of each path's last parts name it.
    errors = {}
    for given in paths:
        path = given.resolve() if given.is_dir() else given.parent.resolve() / given.name
        if not path.is_dir():
            depths.setdefault(path, 1)
            continue
        try:
            files = list_images(path, IMAGE_SUFFIXES | VIDEO_SUFFIXES)
        except InspectorError as error:
            errors[str(given)] = str(error)
            continue
        if not files:
            errors[str(given)] = "the folder holds no images or videos"
        for file in files:
            depths.setdefault(file, len(file.parts) - len(path.parts))
    return _named(depths), errors


def _named(depths: dict[Path, int]) -> list[Input]:
    """Makes equal stems differ: by folder names, or within one folder by their suffixes."""
    while True:
        names = {path: PurePosixPath(*path.parts[-depth:]) for path, depth in depths.items()}
        stems = {path: str(name.with_suffix("")).casefold() for path, name in names.items()}
        stems_in_folders = {(stems[path], path.parent) for path in names}
        folder_counts = Counter(stem for stem, _ in stems_in_folders)
        ambiguous = [path for path in names if folder_counts[stems[path]] > 1]
        can_grow = [path for path in ambiguous if depths[path] < len(path.parts) - 1]
        if not can_grow:
            break
        for path in can_grow:
            depths[path] += 1

    uses = Counter(stems.values())
    taken: Counter[str] = Counter()
    inputs = []
    for path, name in names.items():
        stem = str(name if uses[stems[path]] > 1 else name.with_suffix(""))
        taken[stem.casefold()] += 1
        copy = taken[stem.casefold()]
        inputs.append(Input(path, str(name), stem if copy == 1 else f"{stem}~{copy}"))
    return inputs
