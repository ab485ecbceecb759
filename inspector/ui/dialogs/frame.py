"""The border and title bar around a dialog that is shown inside the window."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

_MARGIN_PX = 1
_TITLE_PX = 34


class DialogFrame(QFrame):
    """It can be dragged by its title, but it never leaves the area that it is given."""

    def __init__(self, window: QWidget, dialog: QDialog, *, blocking: bool, closable: bool) -> None:
        super().__init__(window)
        self.setObjectName("dialog")
        self.dialog = dialog
        self.blocking = blocking
        self.closable = closable
        self.owner = dialog.parentWidget()
        self._area = QRect()
        self._dragged_to: QPoint | None = None
        self._grip: QPoint | None = None
        was_resized = dialog.testAttribute(Qt.WidgetAttribute.WA_Resized)
        self._wanted_size = dialog.size() if was_resized else None
        # On a small screen the dialog scrolls, instead of growing over the banner.
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dialog.setParent(scroll.viewport(), Qt.WindowType.Widget)
        dialog.move(0, 0)  # Qt would otherwise move it to the middle of the screen.
        scroll.setWidget(dialog)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._title_bar())
        layout.addWidget(scroll, 1)
        dialog.installEventFilter(self)
        dialog.destroyed.connect(self.deleteLater)

    def place_in(self, area: QRect) -> None:
        """Gives the frame the size that its dialog wants, as far as the area allows."""
        self._area = area
        size = self._wanted_size or self.dialog.sizeHint()
        size = size.expandedTo(self.dialog.minimumSizeHint()).expandedTo(self.dialog.minimumSize())
        width = min(size.width() + 2 * _MARGIN_PX, area.width())
        height = size.height()
        if self._wanted_size is None and self.dialog.hasHeightForWidth():
            height = self.dialog.heightForWidth(width - 2 * _MARGIN_PX)
        height = min(height + _TITLE_PX + 2 * _MARGIN_PX, area.height())
        corner = self._dragged_to
        if corner is None:
            corner = area.center() - QPoint(width // 2, height // 2)
        left = max(area.left(), min(corner.x(), area.left() + area.width() - width))
        top = max(area.top(), min(corner.y(), area.top() + area.height() - height))
        self.setGeometry(left, top, width, height)

    def take_focus(self) -> None:
        """Gives the keyboard to the field that the dialog prefers, or else to its first field."""
        preferred = self.dialog.focusProxy() or self.dialog.focusWidget()
        (preferred or self._first_field() or self.dialog).setFocus()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # A key that is typed in a dialog is not a shortcut for the page behind it.
            event.setAccepted(not Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F35)
            return True
        return super().event(event)

    def eventFilter(self, watched: object, event: QEvent) -> bool:  # noqa: N802
        if event.type() == QEvent.Type.LayoutRequest and self._area.isValid():
            self.place_in(self._area)
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        on_title = event.position().y() <= _TITLE_PX
        self._grip = event.position().toPoint() if on_title else None
        self.take_focus()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._dragged_to = self.mapToParent(event.position().toPoint()) - self._grip
            self.place_in(self._area)

    def _first_field(self) -> QWidget | None:
        widget = self.dialog.nextInFocusChain()
        while widget is not None and widget is not self.dialog:
            takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
            if takes_tab and self.dialog.isAncestorOf(widget) and widget.isVisibleTo(self.dialog):
                return widget
            widget = widget.nextInFocusChain()
        return None

    def _title_bar(self) -> QWidget:
        title = QLabel(self.dialog.windowTitle(), textFormat=Qt.TextFormat.PlainText)
        close = QPushButton("×")
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.setAccessibleName("Close")
        close.clicked.connect(self.dialog.reject)
        bar = QFrame()
        bar.setObjectName("dialogTitle")
        bar.setFixedHeight(_TITLE_PX)
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(12, 0, 2, 0)
        layout.addWidget(title, 1)
        layout.addWidget(close)
        close.setVisible(self.closable)
        return bar
