"""Lays a report out on A4 pages, from top to bottom. It draws text, and never reads markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QLineF, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPageSize, QPainter, QPdfWriter

from inspector import __version__
from inspector.ui.common import theme
from inspector.ui.live.strip_painter import paint_chip, paint_text

TEXT = "#14171b"
MUTED = "#5b6470"
RULE = "#cfd4da"
BAR = "#2f6bff"
VERDICT_COLOURS = {"release": "#0a7d5a", "hold": "#b86200", "reject": theme.ALARM}
_MARGIN_PX = 50
_ROW_PX = 19
_HEADING_PX = 38
_FIGURES_PER_LINE = 4
_WRAP = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop


class Document:
    """A report that is being written. Its unit is a pixel, at 96 to the inch."""

    def __init__(
        self, writer: QPdfWriter, painter: QPainter, footer: str, *, simulated: bool
    ) -> None:
        self.painter = painter
        self._writer = writer
        self._footer = footer
        self._simulated = simulated
        self.width = writer.width() - 2 * _MARGIN_PX
        self._bottom = writer.height() - _MARGIN_PX - 14
        self._page = 0
        self._y = 0.0
        self._start_page()

    def block(self, height: float, *, after: float = 0) -> QRectF:
        """Returns the next box of this height, and leaves the space `after` under it."""
        if self._y + height > self._bottom:
            self._new_page()
        box = QRectF(_MARGIN_PX, self._y, self.width, height)
        self._y += height + after
        return box

    def title(self, text: str, subtitle: str, verdict: str | None = None) -> None:
        box = self.block(56, after=8)
        self.painter.setFont(theme.font(24, bold=True))
        paint_text(self.painter, box.adjusted(0, 0, -170, -24), text, TEXT)
        self.painter.setFont(theme.font(12))
        paint_text(self.painter, box.adjusted(0, 32, -170, 0), subtitle, MUTED)
        if verdict:
            self.painter.setFont(theme.font(21, bold=True))
            chip = QRectF(box.right() - 150, box.top() + 4, 150, 44)
            paint_chip(self.painter, chip, verdict.upper(), VERDICT_COLOURS[verdict], "#ffffff")

    def heading(self, text: str, *, room: float = 40) -> None:
        """Writes a heading. It goes on a new page unless there is this much room under it."""
        if self._y + _HEADING_PX + room > self._bottom:
            self._new_page()
        box = self.block(30, after=6).adjusted(0, 10, 0, 0)
        self.painter.setFont(theme.font(13, bold=True))
        paint_text(self.painter, box, text, TEXT)
        self._rule(box)

    def paragraph(self, text: str, colour: str = TEXT) -> None:
        font = theme.font(11)
        self.painter.setFont(font)
        height = self.painter.boundingRect(QRectF(0, 0, self.width, 900), _WRAP, text).height()
        box = self.block(height, after=4)
        self.painter.setFont(font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _WRAP, text)

    def figures(self, figures: dict[str, str]) -> None:
        """Writes labelled figures in a grid."""
        width = self.width / _FIGURES_PER_LINE
        for index, (label, value) in enumerate(figures.items()):
            column = index % _FIGURES_PER_LINE
            if column == 0:
                line = self.block(40, after=2)
            box = QRectF(line.left() + column * width, line.top(), width - 8, 15)
            self.painter.setFont(theme.font(10))
            paint_text(self.painter, box, label, MUTED)
            self.painter.setFont(theme.font(14, bold=True))
            paint_text(self.painter, box.translated(0, 16).adjusted(0, 0, 0, 4), value, TEXT)

    def table(self, columns: dict[str, float], rows: Iterable[Sequence[str]]) -> None:
        """Writes a table, with its headings on each page. `columns` gives their shares of width."""
        page = None  # The headings were last written on this page.
        for cells in rows:
            needed_rows = 1 if page == self._page else 2
            if self._y + needed_rows * _ROW_PX > self._bottom:
                self._new_page()
            if page != self._page:
                self._row(columns, list(columns), MUTED)
                page = self._page
            self._row(columns, cells, TEXT)

    def _row(self, columns: dict[str, float], cells: Sequence[str], colour: str) -> None:
        """Writes one row of a table. Only its last cell wraps."""
        unit = self.width / sum(columns.values())
        *shares, last_share = columns.values()
        last_width = last_share * unit
        self.painter.setFont(theme.font(10))
        wrapped = self.painter.boundingRect(QRectF(0, 0, last_width, 200), _WRAP, cells[-1])
        line = self.block(max(wrapped.height() + 6, _ROW_PX))
        left = line.left()
        for share, text in zip(shares, cells, strict=False):
            self.painter.setFont(theme.font(10, bold=text in VERDICT_COLOURS))
            box = QRectF(left, line.top(), share * unit - 6, _ROW_PX)
            paint_text(self.painter, box, text, VERDICT_COLOURS.get(text, colour))
            left += share * unit
        self.painter.setFont(theme.font(10))
        self.painter.setPen(QColor(colour))
        last_box = QRectF(left, line.top() + 3, last_width, line.height())
        self.painter.drawText(last_box, _WRAP, cells[-1])
        self._rule(line)

    def _rule(self, box: QRectF) -> None:
        self.painter.setPen(QColor(RULE))
        self.painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))

    def _new_page(self) -> None:
        self._writer.newPage()
        self._start_page()

    def _start_page(self) -> None:
        self._page += 1
        self._y = _MARGIN_PX
        foot = QRectF(_MARGIN_PX, self._bottom + 16, self.width, 16)
        self.painter.setFont(theme.font(9))
        footer = f"{self._footer} · Inspector {__version__}"
        paint_text(self.painter, foot.adjusted(0, 0, -60, 0), footer, MUTED)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        self.painter.drawText(foot, right, f"Page {self._page}")
        if self._simulated:
            self.painter.setFont(theme.font(11, bold=True))
            band = QRectF(_MARGIN_PX, 20, self.width, 20)
            warning = "SIMULATED: this is not a record of real steel"
            paint_chip(self.painter, band, warning, theme.ACCENT, theme.INK)


@contextmanager
def writing(path: Path, title: str, *, simulated: bool) -> Iterator[Document]:
    """Gives a document to write in. Its file appears only once the report is whole."""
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
