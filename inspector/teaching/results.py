"""What comparing and re-inspecting leave on disk, for the window to show."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from inspector.domain.pixels import Box

ABOUT = "about.json"  # In a data set's folder.
R = TypeVar("R")


@dataclass
class Score:
    """On held-out frames. `drawn_holes` are simulated, since a line rarely has real ones."""

    model: str
    sha256: str
    critical: int = 0
    drawn_holes: int = 0
    found: int = 0
    typed: int = 0
    false_marks: int = 0
    false_critical: int = 0


@dataclass(frozen=True)
class Comparison:
    held_out: str
    frames: int
    there: Score  # What there was to find.
    old: Score
    new: Score

    @property
    def objection(self) -> str:
        """Why the new model is not better. It is empty if it is."""
        old, new = self.old, self.new
        if new.critical < old.critical:
            return "it finds fewer critical defects"
        if new.drawn_holes < old.drawn_holes:
            return "it finds fewer of the drawn holes"
        if new.false_critical > old.false_critical:
            return "it gives more false critical alarms"
        # A missed defect counts twice: as not found, and as not typed.
        gain = (new.found + new.typed - new.false_marks) - (old.found + old.typed - old.false_marks)
        return "" if gain > 0 else "it makes no fewer mistakes"

    @property
    def verdict(self) -> str:
        why = self.objection
        return f"{self.new.model} is " + (f"not better: {why}." if why else "better.")

    def rows(self) -> list[tuple[str, str, str]]:
        labels = {
            "critical": "Critical defects found",
            "drawn_holes": "Drawn holes found (simulated)",
            "found": "Defects found",
            "typed": "Defects typed rightly",
            "false_marks": "False marks",
            "false_critical": "False critical marks",
        }

        def cell(score: Score, key: str) -> str:
            return f"{getattr(score, key)}" + f" of {getattr(self.there, key)}" * (
                "false" not in key
            )

        return [(label, cell(self.old, key), cell(self.new, key)) for key, label in labels.items()]


@dataclass(frozen=True)
class Difference:
    change: Literal["gained", "lost", "retyped"]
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
        counts = ", ".join(
            f"{changes.count(name)} {name}" for name in ("gained", "lost", "retyped")
        )
        lossy = self.kept_frames - self.exact_frames
        return (
            f"{self.model}: {counts}, {self.unchanged} unchanged, on the {self.kept_frames:,} of "
            f"{self.frames:,} frames that were kept."
            + f" {lossy:,} were kept as JPEG, which alone changes some marks."
            * bool(lossy)
        )


def comparison_path(model: Path) -> Path:
    return model.with_suffix(".comparison.json")


def reinspection_path(session: Path) -> Path:
    return session / "reinspection.json"


def save(result: Comparison | Reinspection, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))


def load(path: Path, kind: type[R]) -> R | None:
    """None if it is not there, or not whole. It can be made again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None
