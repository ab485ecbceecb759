"""A read-only table of things, one to a row, whose cells are made only when they are seen."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from inspector.ui.common.widgets import tip

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
_MAX_COLUMN_PX = 300
_MEASURED_ROWS = 30  # Only these first rows decide a column's width.
_MAX_CHARACTERS_WITHOUT_TIP = 36


class _Model(QAbstractTableModel):
    def __init__(self, table: "Table[Any]") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index | None = None) -> int:  # noqa: N802
        return len(self._table.items)

    def columnCount(self, parent: Index | None = None) -> int:  # noqa: N802
        return len(self._table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:  # noqa: N802
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return list(self._table.columns)[section] if shown else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ForegroundRole:
            colour = self._table.colour(self._table.items[index.row()])
            return QColor(colour) if colour else None
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self._table.cell(index.row(), index.column())
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        return tip(text) if len(text) > _MAX_CHARACTERS_WITHOUT_TIP else ""


class Table(QTableView, Generic[T]):
    """Shows one item in each row. `key` identifies an item, so that its row stays selected."""

    def __init__(
        self,
        columns: Mapping[str, Callable[[T], object]],
        key: Callable[[T], Hashable],
        chosen: Callable[[T], object] | None = None,
        colour: Callable[[T], str | None] = lambda _: None,
    ) -> None:
        super().__init__()
        self.columns = columns
        self.colour = colour
        self.items: Sequence[T] = ()
        self._key = key
        self._chosen = chosen
        self._is_resetting = False
        self._model = _Model(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(28)
        header: QHeaderView = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        self.selectionModel().selectionChanged.connect(self._on_selection)

    @property
    def selected(self) -> T | None:
        rows = self.selectionModel().selectedRows()
        return self.items[rows[0].row()] if rows else None

    def cell(self, row: int, column: int) -> str:
        return str(list(self.columns.values())[column](self.items[row]))

    def show_items(self, items: Sequence[T]) -> None:
        if items == self.items:
            return
        selected = self.selected
        scrolled = self.verticalScrollBar().value()
        self._is_resetting = True
        self._model.beginResetModel()
        self.items = items
        self._model.endResetModel()
        if selected is not None:
            self.select(self._key(selected))
        self._is_resetting = False
        self.verticalScrollBar().setValue(scrolled)
        measured_rows = range(min(len(items), _MEASURED_ROWS))
        for column, heading in enumerate(list(self.columns)[:-1]):
            texts = [heading, *(self.cell(row, column) for row in measured_rows)]
            width = max(map(self.fontMetrics().horizontalAdvance, texts)) + 22
            self.setColumnWidth(column, min(width, _MAX_COLUMN_PX))

    def select(self, key: Hashable) -> None:
        for row, item in enumerate(self.items):
            if self._key(item) == key:
                self.selectRow(row)
                return

    def _on_selection(self) -> None:
        item = self.selected
        if self._chosen and not self._is_resetting and item is not None:
            self._chosen(item)
