"""The strip with its controls and legend."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QSlider, QVBoxLayout, QWidget

from inspector.domain.frames import Side
from inspector.link.messages import CloseUp
from inspector.ui.client.state import LiveState
from inspector.ui.common.overlay import Mode, Overlay
from inspector.ui.common.widgets import Button, ElidedText, Panel, Text
from inspector.ui.live.legend import Legend
from inspector.ui.live.strip_painter import LEFT_RULER_PX
from inspector.ui.live.strip_view import StripView

_ZOOM_STEP = 2**0.5


class StripPanel(Panel):
    overlay_changed = Signal(object)

    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self.overlay = Overlay()
        self.views = {side: StripView(state, side) for side in get_args(Side)}
        self.legend = Legend()
        self._caption = ElidedText(role="muted")
        self.mode_buttons = {
            mode: Button(mode.value, partial(self._change, mode=mode)) for mode in Mode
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
        self.hold = Button(
            "Hold", lambda: self.set_held(not self.is_held), "" if state.is_replay else "Space"
        )
        self.hold.setObjectName("hold")
        self.hold.setCheckable(True)
        self.hold.setMinimumWidth(72)
        if state.is_replay:
            self.hold.hide()

        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 9, 12, 6)
        layout.addLayout(self._toolbar())
        sides = QHBoxLayout()
        for view in self.views.values():
            view.hold_changed.connect(self.set_held)
            sides.addWidget(view, 1)
        self.views["bottom"].hide()
        layout.addLayout(sides, 1)
        under = QHBoxLayout()
        under.addSpacing(LEFT_RULER_PX)
        under.addWidget(self.legend)
        layout.addLayout(under)

    @property
    def is_held(self) -> bool:
        return self.views["top"].is_held

    def set_held(self, held: bool) -> None:
        self.hold.setChecked(held)
        for view in self.views.values():
            view.set_held(held)

    def show_defect(self, close_up: CloseUp) -> bool:
        """Holds the view on a defect. Returns False if that stretch is no longer in memory."""
        return self.views[close_up.defect.side].show_defect(close_up)

    def refresh(self, elapsed_s: float) -> None:
        state = self._state
        if state.setup and state.setup.model.types != self.overlay.types:
            self._change(types=state.setup.model.types)
        for side, view in self.views.items():
            view.setVisible(side in state.sides)
            view.advance(elapsed_s)
        caption = ""
        slices = state.slices(state.sides[0])
        if shown := self.views[state.sides[0]].viewport:
            caption = f"{shown.length_m:.2f} m"
            if shown.zoom < 0.99:
                caption += f", compressed ×{1 / shown.zoom:.2g}"
            if not self.is_held and slices and slices[-1].preview and slices[-1].note:
                caption += f" · {slices[-1].note}"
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
                Button("−", lambda: self._zoom(1 / _ZOOM_STEP), "-"),
                Button("+", lambda: self._zoom(_ZOOM_STEP), "+"),
                Button("Fit", self._fit, "0"),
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

    def _zoom(self, factor: float) -> None:
        for view in self.views.values():
            view.zoom_by(factor)

    def _fit(self) -> None:
        for view in self.views.values():
            view.fit()

    def _change(self, **changes: Any) -> None:
        self.overlay = replace(self.overlay, **changes)
        for view in self.views.values():
            view.set_overlay(self.overlay)
        self.legend.set_overlay(self.overlay)
        self.overlay_changed.emit(self.overlay)
