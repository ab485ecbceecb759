"""The strip with its controls and legend."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSlider, QVBoxLayout, QWidget

from inspector.ui.legend import Legend
from inspector.ui.overlay import Mode, Overlay
from inspector.ui.state import LiveState
from inspector.ui.strip_painter import LEFT_RULER_PX
from inspector.ui.strip_view import StripView
from inspector.ui.theme import ElidedText, Panel, Text


class StripPanel(Panel):
    overlay_changed = Signal(object)

    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self.overlay = Overlay()
        self.view = StripView(state)
        self.legend = Legend()
        self._caption = ElidedText(role="muted")
        self.mode_buttons = {
            mode: self._button(mode.value, partial(self._change, mode=mode)) for mode in Mode
        }
        for mode, button in self.mode_buttons.items():
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setChecked(mode is self.overlay.mode)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(0, 100)
        self.opacity.setValue(round(100 * self.overlay.opacity))
        self.opacity.setFixedWidth(90)
        self.opacity.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.opacity.valueChanged.connect(lambda percent: self._change(opacity=percent / 100))
        self.hold = self._button("Hold", lambda: self.view.set_held(not self.view.is_held), "Space")
        self.hold.setObjectName("hold")
        self.hold.setCheckable(True)
        self.hold.setMinimumWidth(72)
        self.view.hold_changed.connect(self.hold.setChecked)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 9, 12, 6)
        layout.addLayout(self._toolbar())
        layout.addWidget(self.view, 1)
        under = QHBoxLayout()
        under.addSpacing(LEFT_RULER_PX)
        under.addWidget(self.legend)
        layout.addLayout(under)

    def refresh(self, elapsed_s: float) -> None:
        if (setup := self._state.setup) and setup.types != self.overlay.types:
            self._change(types=setup.types)
        self.view.advance(elapsed_s)
        caption = ""
        if view := self.view.viewport:
            caption = f"{view.length_m:.2f} m"
            if view.zoom < 0.99:
                caption += f", compressed ×{1 / view.zoom:.2g}"
            if not self.view.is_held and self._state.slices and self._state.slices[-1].picture:
                caption = " · ".join(filter(None, [caption, self._state.slices[-1].note]))
        self._caption.setText(caption)

    def _toolbar(self) -> QHBoxLayout:
        bar = QHBoxLayout()
        bar.setSpacing(4)
        bar.addWidget(Text("STRIP", "heading"))
        bar.addSpacing(8)
        bar.addWidget(self._caption, 1)
        groups: dict[str, list[QWidget]] = {
            "Overlay": list(self.mode_buttons.values()),
            "Opacity": [self.opacity],
            "Zoom": [
                self._button("−", lambda: self.view.zoom_by(2**-0.5), "-"),
                self._button("+", lambda: self.view.zoom_by(2**0.5), "+"),
                self._button("Fit", self.view.fit, "0"),
            ],
        }
        for name, widgets in groups.items():
            bar.addWidget(Text(name, "muted"))
            bar.addSpacing(2)
            for widget in widgets:
                bar.addWidget(widget)
            bar.addSpacing(12)
        bar.addWidget(self.hold)
        return bar

    def _button(self, text: str, action: Callable[[], None], key: str = "") -> QPushButton:
        button = QPushButton(text)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: action())  # noqa: PLW0108 - It drops the `checked` argument.
        if key:
            button.setToolTip(f"Key: {key}")
            QShortcut(key, self).activated.connect(button.click)
        return button

    def _change(self, **changes: Any) -> None:
        self.overlay = replace(self.overlay, **changes)
        self.view.set_overlay(self.overlay)
        self.legend.set_overlay(self.overlay)
        self.overlay_changed.emit(self.overlay)
