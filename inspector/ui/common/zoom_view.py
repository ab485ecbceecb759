"""The base of the views that show one frame, with zoom and pan."""

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

_WHEEL_PER_DOUBLING = 360  # One notch of a wheel is 120.
_MAX_SCALE = 32  # In screen pixels for each pixel of the frame.


class ZoomView(QWidget):
    """The wheel zooms. At a zoom of 1, the whole frame just fits."""

    def __init__(self) -> None:
        super().__init__()
        self.frame_size = QSizeF()
        self._zoom = 1.0
        self._centre = QPointF()

    @property
    def fitting_scale(self) -> float:
        size = self.frame_size
        if size.isEmpty():
            return 1.0
        return min(self.width() / size.width(), self.height() / size.height())

    @property
    def scale(self) -> float:
        """The screen pixels for each pixel of the frame."""
        return self._zoom * self.fitting_scale

    @property
    def onto_screen(self) -> QTransform:
        """The transform from the frame's pixels to the widget's."""
        if self.frame_size.isEmpty():
            return QTransform()
        scale = self.scale
        size = self.frame_size * scale
        centre = self._centre * scale
        x = _offset(room=self.width(), size=size.width(), centre=centre.x())
        y = _offset(room=self.height(), size=size.height(), centre=centre.y())
        return QTransform.fromTranslate(x, y).scale(scale, scale)

    @property
    def middle(self) -> QPointF:
        """The point of the frame that is in the middle of the widget."""
        return self.in_frame(QRectF(self.rect()).center())

    def in_frame(self, point: QPointF) -> QPointF:
        return self.onto_screen.inverted()[0].map(point)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self._centre = centre
        self._zoom = max(min(zoom, _MAX_SCALE / self.fitting_scale), 1.0)
        self.update()

    def drag(self, held: QPointF, pointer: QPointF) -> None:
        """Brings a point of the frame under the pointer."""
        from_middle = pointer - QRectF(self.rect()).center()
        self.look_at(held - from_middle / self.scale, self._zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        under_pointer = self.in_frame(event.position())
        factor = 2 ** (event.angleDelta().y() / _WHEEL_PER_DOUBLING)
        self.look_at(self._centre, self._zoom * factor)
        self.drag(under_pointer, event.position())


def _offset(*, room: float, size: float, centre: float) -> float:
    """Returns where the image starts along one axis, in the widget's pixels.

    An image that fits is centred. A larger one has `centre` near the middle, and fills the room.
    """
    spare = room - size
    if spare > 0:
        return spare / 2
    return min(max(room / 2 - centre, spare), 0)
