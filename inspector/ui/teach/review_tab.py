"""Step 2: rule on what the model found, and draw what it missed."""

from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from inspector.domain.defects import UNKNOWN_TYPE, type_label
from inspector.domain.findings import Region
from inspector.domain.palette import MIN_SEVERITY_CHOICES
from inspector.domain.pixels import Box, Mask
from inspector.sessions.rulings import Ruling
from inspector.sessions.session import Session
from inspector.teaching.review import Item, Reviewer
from inspector.ui.client.operator import Operator
from inspector.ui.common import theme
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import (
    Button,
    Choice,
    ElidedText,
    Paragraph,
    Text,
    ask,
    card,
    reporting,
    row,
)
from inspector.ui.teach.frame_view import FrameView, Outline, Tool
from inspector.ui.teach.gallery import CONFIRMED, REJECTED, Gallery

_SHOWING = {"Not yet reviewed": "open", "All defects": "all", "Frames with no mark": "unmarked"}
_SEVERITIES = (1, 2, 3)
_RULING_COLOURS = {"confirmed": CONFIRMED, "rejected": REJECTED}


class _Opened(NamedTuple):
    reviewer: Reviewer | None
    coil_keys: dict[str, int]  # They are by coil id.


class ReviewTab(QWidget):
    def __init__(self, operator: Operator) -> None:
        super().__init__()
        self._operator = operator
        self._reading = Task(self)
        self.reviewer: Reviewer | None = None
        self.gallery = Gallery()
        self.frame = FrameView()
        self.showing = Choice(_SHOWING, self.list_items)
        self.type = Choice({}, self.list_items)
        self.coil = Choice({}, self.list_items)
        self.severity = Choice(MIN_SEVERITY_CHOICES, self.list_items)
        self.draw_as = Choice({}, self.gallery.setFocus)
        self._progress = ElidedText(role="muted")
        self.gallery.selectionModel().currentChanged.connect(self._show_item)
        self.frame.drawn.connect(self._draw)
        self.tools: dict[Tool, Button] = {
            "box": Button("Box (B)", partial(self._take_tool, "box"), "B"),
            "paint": Button("Paint (P)", partial(self._take_tool, "paint"), "P"),
        }
        for button in self.tools.values():
            button.setCheckable(True)
        drawing = row(
            Text("Missed:", "muted"),
            *self.tools.values(),
            self.draw_as,
            Button("New type (N)", self._add_type, "N"),
            1,
            spacing=5,
        )
        hint = Paragraph(
            "1, 2 and 3 set the severity. In a frame that you rule on, all that has no "
            "mark is taught as clean, so draw what is missing."
        )
        filters = row(self.showing, self.type, self.severity, self.coil, 1, spacing=5)
        left = card("LEAST CERTAIN FIRST", filters, (self.gallery, 1), self._progress)
        right = card("ITS FRAME", (self.frame, 1), self._ruling_buttons(), drawing, hint)
        self.setLayout(row((left, 1), (right, 1)))

    def open(self, session: Session | None) -> None:
        self.reviewer = None
        self._show_items([])
        self._reading.start(partial(_open_session, session), self._show_session)

    def list_items(self) -> None:
        self._show_items([])  # No key must rule on an item of the old list meanwhile.
        if self.reviewer:
            read = partial(
                self.reviewer.items,
                showing=self.showing.value,
                type_name=self.type.value,
                min_severity=self.severity.value,
                coil_key=self.coil.value,
            )
            self._reading.start(read, self._show_items)

    def _ruling_buttons(self) -> QHBoxLayout:
        confirm = Button("Confirm (C)", partial(self._rule, "confirmed"), "C", "primary")
        QShortcut("Return", self).activated.connect(confirm.click)
        reject = Button("Not a defect (X)", partial(self._rule, "rejected"), "X")
        retype = Button("Retype (T)", self._retype, "T")
        severities = [
            Button(str(number), partial(self._rule, "confirmed", severity=number), str(number))
            for number in _SEVERITIES
        ]
        undo = Button("Undo", self._undo, "Ctrl+Z")
        return row(confirm, reject, retype, *severities, 1, undo, spacing=5)

    def _show_session(self, opened: _Opened) -> None:
        self.reviewer = opened.reviewer
        self.coil.offer({"All coils": None, **opened.coil_keys})
        self._offer_types()
        self.list_items()

    def _offer_types(self) -> None:
        names = self.reviewer.types if self.reviewer else []
        types = {type_label(name): name for name in names}
        self.draw_as.offer(types)
        self.type.offer({"All types": None, "Unknown": UNKNOWN_TYPE, **types})

    def _show_items(self, items: list[Item]) -> None:
        self.gallery.show_items(self.reviewer, items)
        if self.isVisible():
            self.gallery.setFocus()
        self._show_item()

    def _show_item(self) -> None:
        item = self.gallery.current
        kept = self.reviewer.session.kept_image(item.frame) if self.reviewer and item else None
        self.frame.show_frame(kept.image if kept else None)
        self._show_rulings()

    def _show_rulings(self) -> None:
        reviewer = self.reviewer
        item = self.gallery.current
        done = len(reviewer.reviews) + len(reviewer.passed) if reviewer else 0
        self._progress.setText(
            f"{len(self.gallery.items)} on show · {done} reviewed in this session"
        )
        if reviewer and item:
            self.frame.show_outlines(_outlines(reviewer, item))

    def _rule(
        self, verdict: Ruling, type_name: str | None = None, severity: int | None = None
    ) -> None:
        """Records a ruling and moves on. It stays after a severity, as a new type often follows."""
        item = self.gallery.current
        if self.reviewer and item:
            self.reviewer.rule(item, self._operator.name, verdict, type_name, severity)
            step = 1 if severity is None else 0
            self.gallery.go_to(self.gallery.currentIndex().row() + step)
            self._show_rulings()

    def _retype(self) -> None:
        item = self.gallery.current
        if self.reviewer is None or item is None or item.defect is None:
            return
        choice = Choice({type_label(name): name for name in self.reviewer.types})
        choice.choose(self.draw_as.value)
        intro = "Type the first letters, then Enter."
        if ask(self, "Retype", {"Type": choice}, lambda: None, intro):
            self.draw_as.choose(choice.value)
            self._rule("confirmed", choice.value)

    def _add_type(self) -> None:
        name = QLineEdit(maxLength=40)

        def add() -> None:
            if self.reviewer:
                added = self.reviewer.add_type(name.text())
                self._offer_types()
                self.draw_as.choose(added)

        intro = "Retype and the drawing tools will then offer it."
        ask(self, "Add the type", {"Name": name}, add, intro)

    def _take_tool(self, tool: Tool) -> None:
        self.frame.set_tool(None if self.frame.tool == tool else tool)
        for name, button in self.tools.items():
            button.setChecked(name == self.frame.tool)

    def _draw(self, box: Box, mask: Mask) -> None:
        item = self.gallery.current
        if self.reviewer is None or item is None:
            return
        # Severity 0 leaves it to the rule that grades unlabelled training data.
        severity = 0
        confidence = 1.0
        region = Region(self.draw_as.value, severity, confidence, box, mask, int(mask.sum()))
        with reporting(self):
            self.reviewer.draw(item, region, self._operator.name)
            self.gallery.viewport().update()
            self._show_rulings()

    def _undo(self) -> None:
        item = self.reviewer.undo() if self.reviewer else None
        if item is None:
            return
        if item in self.gallery.items:
            self.gallery.go_to(self.gallery.items.index(item))
        self._show_rulings()


def _open_session(session: Session | None) -> _Opened:
    if session is None:
        return _Opened(None, {})
    coil_keys = {result.coil.id: result.coil.key for result in session.coils.all()}
    return _Opened(Reviewer(session), coil_keys)


def _outlines(reviewer: Reviewer, item: Item) -> list[Outline]:
    """Returns the outlines of all that was found or drawn in the item's frame."""
    outlines = []
    for defect_id, region in reviewer.session.regions.of_frame(item.frame):
        review = reviewer.reviews.get(defect_id)
        if item.defect and item.defect.id == defect_id:
            label = type_label((review or region).type)
            outlines.append(Outline(region.box, region.mask, theme.ACCENT, label))
        else:
            colour = _RULING_COLOURS[review.verdict] if review else theme.WARNING
            outlines.append(Outline(region.box, region.mask, colour))
    for region in reviewer.drawn.get(item.frame, []):
        outlines.append(Outline(region.box, region.mask, CONFIRMED, type_label(region.type)))
    return outlines
