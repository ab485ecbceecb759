"""Shows the items to review as cards. Each preview is read only when it comes into view."""

from functools import lru_cache
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.domain.defects import type_label
from inspector.link.messages import CloseUp, Preview
from inspector.link.previews import no_preview, preview_of
from inspector.teaching.review import Item, Reviewer
from inspector.ui.common import theme
from inspector.ui.common.overlay import Overlay, paint_close_up, paint_preview
from inspector.ui.common.table import Index
from inspector.ui.live.strip_painter import paint_text

CONFIRMED = "#3ddc97"
REJECTED = "#9aa4b0"
_MAX_CACHED_PREVIEWS = 200
_MAX_PREVIEW_PIXELS = 30_000
_CAPTION_PX = 36


class _Caption(NamedTuple):
    title: str
    state: str
    state_colour: str


class _Model(QAbstractListModel):
    count = 0

    def rowCount(self, parent: Index | None = None) -> int:  # noqa: N802
        return self.count

    def data(self, index: Index, role: int = 0) -> Any:
        return None


class _Cards(QStyledItemDelegate):
    def __init__(self, gallery: "Gallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:  # noqa: N802
        return QSize(150, 134) if self._gallery.items[0].defect else QSize(300, 90)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        gallery = self._gallery
        item = gallery.items[index.row()]
        cell = QRectF(option.rect).adjusted(3, 3, -3, -3)
        image_box = cell.adjusted(0, 0, 0, -_CAPTION_PX)
        preview = gallery.preview(item)
        painter.save()
        painter.fillRect(cell, QColor(theme.RAISED))
        if isinstance(preview, CloseUp):
            paint_close_up(painter, image_box, preview, Overlay(filled=False))
        else:
            paint_preview(painter, preview, image_box)
        title, state, colour = gallery.caption(item)
        line = QRectF(cell.left() + 6, image_box.bottom() + 2, cell.width() - 12, 16)
        painter.setFont(theme.font(12, bold=True))
        paint_text(painter, line, title, theme.TEXT)
        painter.setFont(theme.font(11))
        paint_text(painter, line.translated(0, 16), state, colour)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(theme.ACCENT), 2))
            painter.drawRect(cell)
        painter.restore()


class Gallery(QListView):
    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.preview = lru_cache(_MAX_CACHED_PREVIEWS)(self._read)
        self._reviewer: Reviewer | None = None
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Cards(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMovement(QListView.Movement.Static)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def current(self) -> Item | None:
        row = self.currentIndex().row()
        return self.items[row] if row >= 0 else None

    def show_items(self, reviewer: Reviewer | None, items: list[Item]) -> None:
        self.preview.cache_clear()
        self._model.beginResetModel()
        self._reviewer = reviewer
        self.items = items
        self._model.count = len(items)
        self._model.endResetModel()
        self.go_to(0)

    def go_to(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(min(row, len(self.items) - 1)))
        self.viewport().update()

    def caption(self, item: Item) -> _Caption:
        assert self._reviewer is not None
        if item.defect is None:
            return _frame_caption(self._reviewer, item.frame)
        review = self._reviewer.ruling(item)
        latest = review or item.defect
        title = f"{type_label(latest.type)} · {latest.severity}"
        if review is None:
            return _Caption(title, f"{item.defect.confidence:.0%} sure", theme.MUTED)
        if review.verdict == "confirmed":
            return _Caption(title, "✓ Confirmed", CONFIRMED)
        return _Caption(title, "✗ Not a defect", theme.WARNING)

    def _read(self, item: Item) -> CloseUp | Preview:
        assert self._reviewer is not None
        if item.defect:
            return self._reviewer.session.defects.close_up(item.defect)
        kept = self._reviewer.session.kept_image(item.frame)
        return preview_of(kept.image, _MAX_PREVIEW_PIXELS) if kept else no_preview(1, 1)


def _frame_caption(reviewer: Reviewer, frame_id: int) -> _Caption:
    if drawn := reviewer.drawn.get(frame_id):
        return _Caption("No mark", f"{len(drawn)} drawn", CONFIRMED)
    if frame_id in reviewer.passed:
        return _Caption("No mark", "✓ Clean", CONFIRMED)
    return _Caption("No mark", "Not reviewed", theme.MUTED)
