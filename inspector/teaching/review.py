"""Lists what there is to review in a session, and records the rulings on it."""

import re
from dataclasses import dataclass
from typing import Literal

from inspector.domain.defects import UNKNOWN_TYPE, Defect
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.sessions.notebook import Notebook
from inspector.sessions.rulings import Review, Ruling
from inspector.sessions.session import Session

MAX_ITEMS = 500
_MAX_TYPE_LETTERS = 40
_RESERVED_TYPES = (UNKNOWN_TYPE, "clean", "background")
Showing = Literal["open", "all", "unmarked"]


@dataclass(frozen=True)
class Item:
    """A defect in the frame that shows most of it, or a frame with no mark."""

    frame: int
    defect: Defect | None = None


class Reviewer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._notebook = Notebook(session)
        self._done: list[tuple[int, Item]] = []
        self._added: list[str] = []
        self._load()

    @property
    def types(self) -> list[str]:
        names = set(self._added)
        for use in self.session.models().values():
            names.update(use.model.types)
        names.update(review.type for review in self.reviews.values())
        for regions in self.drawn.values():
            names.update(region.type for region in regions)
        return sorted(names - {UNKNOWN_TYPE})

    def items(
        self, showing: Showing, type_name: str | None, min_severity: int, coil_key: int | None
    ) -> list[Item]:
        """Returns what there is to review, least certain first. Only kept frames can teach."""
        session = self.session
        if showing == "unmarked":
            frames = session.frames.kept_without_marks(coil_key)
            step = 1 + len(frames) // MAX_ITEMS
            return [Item(frame.id) for frame in frames[::step]]
        defects = session.defects.least_certain(
            type_name=type_name,
            min_severity=min_severity,
            coil_key=coil_key,
            limit=MAX_ITEMS + len(self.reviews),
        )
        wanted = [defect for defect in defects if showing == "all" or defect.id not in self.reviews]
        items = []
        for defect in wanted[:MAX_ITEMS]:
            frame_id = session.regions.best_kept_frame(defect.id)
            if frame_id is not None:
                items.append(Item(frame_id, defect))
        return items

    def ruling(self, item: Item) -> Review | None:
        return self.reviews.get(item.defect.id) if item.defect else None

    def rule(
        self,
        item: Item,
        who: str,
        verdict: Ruling,
        type_name: str | None = None,
        severity: int | None = None,
    ) -> None:
        """Records a ruling. A type or severity that is not given keeps its latest value."""
        if item.defect is None:
            if verdict == "confirmed" and type_name is None and severity is None:
                self._remember(self._notebook.pass_frame(item.frame, who), item)
            return
        so_far = self.ruling(item) or item.defect
        review = Review(verdict, type_name or so_far.type, severity or so_far.severity)
        self._remember(self._notebook.review(item.defect.id, review, who), item)

    def draw(self, item: Item, region: Region, who: str) -> None:
        self._remember(self._notebook.draw(item.frame, region, who), item)

    def add_type(self, text: str) -> str:
        """Returns the new type's name. It is only stored once a defect is given that type."""
        name = re.sub(r"\W+", "_", text.strip().lower()).strip("_")
        if not 0 < len(name) <= _MAX_TYPE_LETTERS or name in _RESERVED_TYPES:
            raise InspectorError(
                f"Give a name of up to {_MAX_TYPE_LETTERS} letters, other than unknown or clean."
            )
        self._added.append(name)
        return name

    def undo(self) -> Item | None:
        if not self._done:
            return None
        entry, item = self._done.pop()
        self._notebook.undo(entry)
        self._load()
        return item

    def _remember(self, entry: int, item: Item) -> None:
        self._done.append((entry, item))
        self._load()

    def _load(self) -> None:
        self.reviews = self._notebook.reviews()
        self.drawn = self._notebook.drawn()
        self.passed = self._notebook.passed_frames()
