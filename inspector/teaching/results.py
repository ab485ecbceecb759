"""The files that comparing and re-inspecting write, for the window to show.

These classes are the stored form of those files, so their field names never change.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar, get_args

import msgspec

from inspector.domain.pixels import Box

ABOUT = "about.json"  # It lies in a data set's folder.
R = TypeVar("R")
Change = Literal["gained", "lost", "retyped"]


@dataclass
class Score:
    """Counts what a model found on held-out frames. Holes are drawn in, as real ones are rare."""

    model: str
    sha256: str
    critical: int = 0
    drawn_holes: int = 0
    found: int = 0
    typed: int = 0
    false_marks: int = 0
    false_critical: int = 0

    @property
    def points(self) -> int:
        """Returns an overall score. A missed defect costs twice: as not found, and as not typed."""
        return self.found + self.typed - self.false_marks


@dataclass(frozen=True)
class Comparison:
    held_out: str
    frames: int
    there: Score  # What there was to find.
    old: Score
    new: Score

    @property
    def objection(self) -> str:
        """Says why the new model is not better. It is empty if it is better."""
        old = self.old
        new = self.new
        if new.critical < old.critical:
            return "it finds fewer critical defects"
        if new.drawn_holes < old.drawn_holes:
            return "it finds fewer of the drawn holes"
        if new.false_critical > old.false_critical:
            return "it gives more false critical alarms"
        if new.points <= old.points:
            return "it makes no fewer mistakes"
        return ""

    @property
    def verdict(self) -> str:
        if self.objection:
            return f"{self.new.model} is not better: {self.objection}."
        return f"{self.new.model} is better."

    def rows(self) -> list[tuple[str, str, str]]:
        """Returns each figure's label, with the old model's result and the new one's."""
        old = self._cells(self.old)
        new = self._cells(self.new)
        return [(label, old[label], new[label]) for label in old]

    def _cells(self, score: Score) -> dict[str, str]:
        there = self.there
        return {
            "Critical defects found": f"{score.critical} of {there.critical}",
            "Drawn holes found (simulated)": f"{score.drawn_holes} of {there.drawn_holes}",
            "Defects found": f"{score.found} of {there.found}",
            "Defects typed rightly": f"{score.typed} of {there.typed}",
            "False marks": f"{score.false_marks}",
            "False critical marks": f"{score.false_critical}",
        }


@dataclass(frozen=True)
class Difference:
    change: Change
    frame: int
    position_m: float
    box: Box
    before: str
    after: str


@dataclass(frozen=True)
class Reinspection:
    model: str
    thresholds: dict[str, float]
    frames: int
    kept_frames: int
    exact_frames: int
    unchanged: int
    differences: list[Difference]

    @property
    def summary(self) -> str:
        changes = [difference.change for difference in self.differences]
        counts = ", ".join(f"{changes.count(change)} {change}" for change in get_args(Change))
        text = (
            f"{self.model}: {counts}, {self.unchanged} unchanged, on the {self.kept_frames:,} of "
            f"{self.frames:,} frames that were kept."
        )
        lossy_frames = self.kept_frames - self.exact_frames
        if lossy_frames:
            text += f" {lossy_frames:,} were kept as JPEG, which alone changes some marks."
        return text


def comparison_path(model: Path) -> Path:
    return model.with_suffix(".comparison.json")


def reinspection_path(session: Path) -> Path:
    return session / "reinspection.json"


def save(result: Comparison | Reinspection, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))


def load(path: Path, kind: type[R]) -> R | None:
    """Returns the result, or None if its file is missing or damaged. It can be made again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None
