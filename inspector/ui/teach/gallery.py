"""The things to review, as small pictures. Each is read only when it comes into view."""

from functools import lru_cache
from typing import Any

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

CONFIRMED, REJECTED = "#3ddc97", "#9aa4b0"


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
        gallery, cell = self._gallery, QRectF(option.rect).adjusted(3, 3, -3, -3)
        item, frame = gallery.items[index.row()], cell.adjusted(0, 0, 0, -36)
        painter.save()
        painter.fillRect(cell, QColor(theme.RAISED))
        if isinstance(picture := gallery.picture(item), CloseUp):
            paint_close_up(painter, frame, picture, Overlay(filled=False))
        else:
            paint_preview(painter, picture, frame)
        title, state, colour = gallery.caption(item)
        line = QRectF(cell.left() + 6, frame.bottom() + 2, cell.width() - 12, 16)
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
        self.picture = lru_cache(200)(self._read)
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
        return self.items[row] if (row := self.currentIndex().row()) >= 0 else None

    def show_items(self, reviewer: Reviewer | None, items: list[Item]) -> None:
        self.picture.cache_clear()
        self._model.beginResetModel()
        self._reviewer, self.items, self._model.count = reviewer, items, len(items)
        self._model.endResetModel()
        self.go_to(0)

    def go_to(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(min(row, len(self.items) - 1)))
        self.viewport().update()

    def caption(self, item: Item) -> tuple[str, str, str]:
        assert self._reviewer is not None
        if (defect := item.defect) is None:
            if drawn := len(self._reviewer.drawn.get(item.frame, ())):
                return "No mark", f"{drawn} drawn", CONFIRMED
            passed = item.frame in self._reviewer.passed
            return "No mark", *(("✓ Clean", CONFIRMED) if passed else ("Not reviewed", theme.MUTED))
        review = self._reviewer.ruling(item)
        title = f"{type_label((review or defect).type)} · {(review or defect).severity}"
        if review is None:
            return title, f"{defect.confidence:.0%} sure", theme.MUTED
        return title, *(
            ("✓ Confirmed", CONFIRMED)
            if review.verdict == "confirmed"
            else ("✗ Not a defect", theme.WARNING)
        )

    def _read(self, item: Item) -> CloseUp | Preview:
        assert self._reviewer is not None
        if item.defect:
            return self._reviewer.session.defects.close_up(item.defect)
        kept = self._reviewer.session.kept_image(item.frame)
        return preview_of(kept.image, 30_000) if kept else no_preview(1, 1)
