"""Step 2: rule on what the model found, and draw what it missed."""

from functools import partial

from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.domain.defects import type_label
from inspector.domain.findings import Region
from inspector.domain.palette import MIN_SEVERITY_CHOICES
from inspector.domain.pixels import Box, Mask
from inspector.sessions.rulings import Ruling
from inspector.sessions.session import Session
from inspector.teaching.review import Reviewer
from inspector.ui.client.console import Console
from inspector.ui.common import theme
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


class ReviewTab(QWidget):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self.reviewer: Reviewer | None = None
        self.gallery, self.frame = Gallery(), FrameView()
        self.showing = Choice(_SHOWING, self.list_items)
        self.type, self.coil = Choice({}, self.list_items), Choice({}, self.list_items)
        self.severity = Choice(MIN_SEVERITY_CHOICES, self.list_items)
        self.draw_as, self._progress = Choice({}, self.gallery.setFocus), ElidedText(role="muted")
        self.gallery.selectionModel().currentChanged.connect(lambda: self._show_item(anew=True))
        self.frame.drawn.connect(self._draw)
        self.tools: dict[Tool, Button] = {
            "box": Button("Box (B)", partial(self._take_tool, "box"), "B"),
            "paint": Button("Paint (P)", partial(self._take_tool, "paint"), "P"),
        }
        for button in self.tools.values():
            button.setCheckable(True)
        confirm = Button("Confirm (C)", partial(self._rule, "confirmed"), "C", "primary")
        QShortcut("Return", self).activated.connect(confirm.click)
        rulings = row(
            confirm,
            Button("Not a defect (X)", partial(self._rule, "rejected"), "X"),
            Button("Retype (T)", self._retype, "T"),
            *(
                Button(f"{n}", partial(self._rule, "confirmed", severity=n), f"{n}")
                for n in (1, 2, 3)
            ),
            1,
            Button("Undo", self._undo, "Ctrl+Z"),
            spacing=5,
        )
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
        self.setLayout(
            row((left, 1), (card("ITS FRAME", (self.frame, 1), rulings, drawing, hint), 1))
        )

    def open(self, session: Session | None) -> None:
        self.reviewer = Reviewer(session) if session else None
        coils = session.coils.all() if session else []
        self.coil.offer(
            {"All coils": None, **{judged.coil.id: judged.coil.key for judged in coils}}
        )
        self._offer_types()
        self.list_items()

    def list_items(self) -> None:
        wanted = (self.showing.value, self.type.value, self.severity.value, self.coil.value)
        self.gallery.show_items(
            self.reviewer, self.reviewer.items(*wanted) if self.reviewer else []
        )
        self.gallery.setFocus()
        self._show_item(anew=True)

    def _offer_types(self) -> None:
        types = {type_label(name): name for name in (self.reviewer.types if self.reviewer else ())}
        self.draw_as.offer(types)
        self.type.offer({"All types": None, "Unknown": "unknown", **types})

    def _show_item(self, *, anew: bool) -> None:
        reviewer, item = self.reviewer, self.gallery.current
        done = len(reviewer.reviews) + len(reviewer.passed) if reviewer else 0
        self._progress.setText(
            f"{len(self.gallery.items)} on show · {done} reviewed in this session"
        )
        if reviewer is None or item is None:
            self.frame.show_frame(None)
            return
        outlines = []
        for defect, region in reviewer.session.regions.of_frame(item.frame):
            review, is_it = (
                reviewer.reviews.get(defect),
                bool(item.defect and item.defect.id == defect),
            )
            colour = (
                {"confirmed": CONFIRMED, "rejected": REJECTED}[review.verdict]
                if review
                else theme.WARNING
            )
            label = type_label((review or region).type) * is_it
            outlines.append(
                Outline(region.box, region.mask, theme.ACCENT if is_it else colour, label)
            )
        drawn = reviewer.drawn.get(item.frame, [])
        outlines += [Outline(r.box, r.mask, CONFIRMED, type_label(r.type)) for r in drawn]
        if anew:
            kept = reviewer.session.kept_image(item.frame)
            self.frame.show_frame(kept.image if kept else None)
        self.frame.show_outlines(outlines)

    def _rule(
        self, verdict: Ruling, type_name: str | None = None, severity: int | None = None
    ) -> None:
        """It moves on, except after a severity, which often goes with a new type."""
        if self.reviewer and (item := self.gallery.current):
            self.reviewer.rule(item, self._console.who, verdict, type_name, severity)
            self.gallery.go_to(self.gallery.currentIndex().row() + (severity is None))
            self._show_item(anew=False)

    def _retype(self) -> None:
        if self.reviewer and (item := self.gallery.current) and item.defect:
            choice = Choice({type_label(name): name for name in self.reviewer.types})
            choice.choose(self.draw_as.value)
            if ask(
                self,
                "Retype",
                {"Type": choice},
                lambda: None,
                "Type the first letters, then Enter.",
            ):
                self.draw_as.choose(choice.value)
                self._rule("confirmed", choice.value)

    def _add_type(self) -> None:
        name = QLineEdit(maxLength=40)

        def add() -> None:
            if self.reviewer:
                added = self.reviewer.add_type(name.text())
                self._offer_types()
                self.draw_as.choose(added)

        ask(
            self,
            "Add the type",
            {"Name": name},
            add,
            "Retype and the drawing tools will then offer it.",
        )

    def _take_tool(self, tool: Tool) -> None:
        self.frame.set_tool(None if self.frame.tool == tool else tool)
        for name, button in self.tools.items():
            button.setChecked(name == self.frame.tool)

    def _draw(self, box: Box, mask: Mask) -> None:
        with reporting(self):
            if self.reviewer and (item := self.gallery.current):
                # Severity 0 leaves it to the rule that grades unlabelled training data.
                region = Region(self.draw_as.value, 0, 1.0, box, mask, int(mask.sum()))
                self.reviewer.draw(item, region, self._console.who)
                self.gallery.viewport().update()
                self._show_item(anew=False)

    def _undo(self) -> None:
        if self.reviewer and (item := self.reviewer.undo()):
            if item in self.gallery.items:
                self.gallery.go_to(self.gallery.items.index(item))
            self._show_item(anew=False)
