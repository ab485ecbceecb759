"""Lays a report out on A4 pages, from top to bottom. It draws text, and never reads markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QLineF, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPageSize, QPainter, QPdfWriter

from inspector import __version__
from inspector.ui.common import theme
from inspector.ui.live.strip_painter import paint_chip, paint_text

TEXT, MUTED, RULE, BAR = "#14171b", "#5b6470", "#cfd4da", "#2f6bff"
VERDICT_COLOURS = {"release": "#0a7d5a", "hold": "#b86200", "reject": theme.ALARM}
_MARGIN, _ROW = 50, 19
_WRAP = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop


class Document:
    """Its unit is a pixel at 96 to the inch."""

    def __init__(
        self, writer: QPdfWriter, painter: QPainter, footer: str, *, simulated: bool
    ) -> None:
        self.painter = painter
        self._writer, self._footer, self._simulated = writer, footer, simulated
        self.width = writer.width() - 2 * _MARGIN
        self._bottom = writer.height() - _MARGIN - 14
        self._page, self._y = 0, 0.0
        self._start_page()

    def block(self, height: float, after: float = 0) -> QRectF:
        if self._y + height > self._bottom:
            self._new_page()
        box, self._y = QRectF(_MARGIN, self._y, self.width, height), self._y + height + after
        return box

    def title(self, text: str, under: str, stamp: str = "") -> None:
        box = self.block(56, 8)
        self.painter.setFont(theme.font(24, bold=True))
        paint_text(self.painter, box.adjusted(0, 0, -170, -24), text, TEXT)
        self.painter.setFont(theme.font(12))
        paint_text(self.painter, box.adjusted(0, 32, -170, 0), under, MUTED)
        if stamp:
            self.painter.setFont(theme.font(21, bold=True))
            chip = QRectF(box.right() - 150, box.top() + 4, 150, 44)
            paint_chip(self.painter, chip, stamp.upper(), VERDICT_COLOURS[stamp], "#ffffff")

    def heading(self, text: str, room: float = 40) -> None:
        """It goes to a new page unless there is this much room under it."""
        if self._y + 38 + room > self._bottom:
            self._new_page()
        box = self.block(30, 6).adjusted(0, 10, 0, 0)
        self.painter.setFont(theme.font(13, bold=True))
        paint_text(self.painter, box, text, TEXT)
        self._rule(box)

    def paragraph(self, text: str, colour: str = TEXT) -> None:
        font = theme.font(11)
        self.painter.setFont(font)
        height = self.painter.boundingRect(QRectF(0, 0, self.width, 900), _WRAP, text).height()
        box = self.block(height, 4)
        self.painter.setFont(font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _WRAP, text)

    def figures(self, figures: dict[str, str], columns: int = 4) -> None:
        for place, (label, value) in enumerate(figures.items()):
            if not place % columns:
                line = self.block(40, 2)
            box = QRectF(
                line.left() + place % columns * self.width / columns,
                line.top(),
                self.width / columns - 8,
                15,
            )
            self.painter.setFont(theme.font(10))
            paint_text(self.painter, box, label, MUTED)
            self.painter.setFont(theme.font(14, bold=True))
            paint_text(self.painter, box.translated(0, 16).adjusted(0, 0, 0, 4), value, TEXT)

    def table(self, columns: dict[str, float], rows: Iterable[Sequence[str]]) -> None:
        """`columns` gives each heading's share of the width. The headings repeat on each page."""
        page = None
        for cells in rows:
            if self._y + _ROW * (1 + (page != self._page)) > self._bottom:
                self._new_page()
            if page != self._page:
                self._row(columns, list(columns), MUTED)
                page = self._page
            self._row(columns, cells, TEXT)

    def _row(self, columns: dict[str, float], cells: Sequence[str], colour: str) -> None:
        """The last cell wraps."""
        unit = self.width / sum(columns.values())
        *shares, last = columns.values()
        self.painter.setFont(theme.font(10))
        needed = self.painter.boundingRect(
            QRectF(0, 0, last * unit, 200), _WRAP, cells[-1]
        ).height()
        line = self.block(max(needed + 6, _ROW))
        left = line.left()
        for share, text in zip(shares, cells, strict=False):
            self.painter.setFont(theme.font(10, bold=text in VERDICT_COLOURS))
            box = QRectF(left, line.top(), share * unit - 6, _ROW)
            paint_text(self.painter, box, text, VERDICT_COLOURS.get(text, colour))
            left += share * unit
        self.painter.setFont(theme.font(10))
        self.painter.setPen(QColor(colour))
        self.painter.drawText(
            QRectF(left, line.top() + 3, last * unit, line.height()), _WRAP, cells[-1]
        )
        self._rule(line)

    def _rule(self, box: QRectF) -> None:
        self.painter.setPen(QColor(RULE))
        self.painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))

    def _new_page(self) -> None:
        self._writer.newPage()
        self._start_page()

    def _start_page(self) -> None:
        self._page, self._y = self._page + 1, _MARGIN
        foot = QRectF(_MARGIN, self._bottom + 16, self.width, 16)
        self.painter.setFont(theme.font(9))
        paint_text(
            self.painter,
            foot.adjusted(0, 0, -60, 0),
            f"{self._footer} · Inspector {__version__}",
            MUTED,
        )
        self.painter.drawText(
            foot, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, f"Page {self._page}"
        )
        if self._simulated:
            self.painter.setFont(theme.font(11, bold=True))
            band = QRectF(_MARGIN, 20, self.width, 20)
            paint_chip(
                self.painter,
                band,
                "SIMULATED: this is not a record of real steel",
                theme.ACCENT,
                theme.INK,
            )


@contextmanager
def writing(path: Path, title: str, *, simulated: bool) -> Iterator[Document]:
    """The file appears only once the report is whole."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(96)
    writer.setTitle(title)
    writer.setCreator(f"Inspector {__version__}")
    with QPainter(writer) as painter:
        yield Document(writer, painter, title, simulated=simulated)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(buffer.data().data())
