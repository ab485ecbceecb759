"""Shows one camera's live image and its measures, beside the tabs that set the camera up."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget

from inspector.config.cameras import Camera
from inspector.link.messages import Activity
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.charts import ProfileChart
from inspector.ui.cameras.controls_tab import ControlsTab
from inspector.ui.cameras.flat_field_tab import FlatFieldTab
from inspector.ui.cameras.gauges import EdgesCard, FocusCard, HistogramCard
from inspector.ui.cameras.image_view import Band, ImageView
from inspector.ui.cameras.lanes_tab import LanesTab
from inspector.ui.cameras.reader import Options, SnapshotReader
from inspector.ui.cameras.restart_bar import RestartBar
from inspector.ui.cameras.scale_tab import ScaleTab
from inspector.ui.cameras.settings import CameraSettings
from inspector.ui.cameras.tab import CameraTab
from inspector.ui.client.context import PageContext
from inspector.ui.common import theme
from inspector.ui.common.page import Page
from inspector.ui.common.widgets import Button, Choice, ElidedText, Panel, Text, column, row

_SIDE_PX = 350
_GAUGES_PX = 138
_MAX_FRESH_S = 3.0


class CamerasPage(Page):
    every_s = 0.05

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.settings = CameraSettings(self, context)
        self._reader: SnapshotReader | None = None
        self._options = Options()
        self._snapshot = Snapshot()
        self._shown: tuple[int, str] | None = None  # The chosen camera's index and name.
        self.chooser = Choice({})
        self.view = ImageView()
        self.profile = ProfileChart(self.view)
        self.hold = Button("Hold", self._toggle_hold, role="hold")
        self.hold.setCheckable(True)
        self.readout = ElidedText(role="muted")
        self._legend = Text(role="muted")
        self.histogram = HistogramCard()
        self.focus = FocusCard()
        self.edges = EdgesCard()
        self.controls = ControlsTab(self.settings, self.view, context.engine)
        self.scale = ScaleTab(self.settings, self.view)
        self.flat_field = FlatFieldTab(self.settings, self.view)
        self.lanes = LanesTab(self.settings, self.view)
        self._tabs: dict[str, CameraTab] = {
            "Exposure": self.controls,
            "Scale": self.scale,
            "Flat field": self.flat_field,
            "Lanes": self.lanes,
        }
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.restart_bar = RestartBar(self.settings, context)
        self._lay_out()
        self.scale.hold_wanted.connect(lambda: self._set_held(is_held=True))
        context.closed.connect(self._stop_reading)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.settings.read_again()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop_reading()
        self.settings.lock()

    def refresh(self) -> None:
        self.restart_bar.refresh()
        camera = self._chosen_camera()
        if camera is None:
            self._stop_reading()
            self.view.note = "Waiting for the station"
            self.view.show_measures(None)
            return
        self._follow(self.chooser.value, camera)
        self._take_result()
        for tab in self._tabs.values():
            tab.refresh(camera, self._snapshot)
        self._show_overlays(camera)

    def _lay_out(self) -> None:
        zoom = (
            Button("Fit", self.view.fit),
            Button("1:1", lambda: self.view.set_scale(1)),
            Button("−", lambda: self.view.set_scale(self.view.scale / 2)),
            Button("+", lambda: self.view.set_scale(self.view.scale * 2)),
        )
        tools = row(self.chooser, (self.readout, 1), self.hold, *zoom, spacing=6)
        heading = row(Text("PROFILE ACROSS THE STRIP", "heading"), 1, self._legend)
        image_panel = Panel()
        parts = (tools, (self.view, 3), heading, (self.profile, 1))
        image_panel.setLayout(column(*parts, spacing=6, margin=10))
        for gauge in (self.histogram, self.focus, self.edges):
            gauge.setFixedHeight(_GAUGES_PX)
        gauges = row((self.histogram, 2), (self.focus, 2), (self.edges, 1))
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for title, tab in self._tabs.items():
            tab.setContentsMargins(0, 6, 0, 0)
            self.tabs.addTab(tab, title)
        side = Panel()
        side.setFixedWidth(_SIDE_PX)
        side.setLayout(column((self.tabs, 1), self.restart_bar, margin=10))
        self.setLayout(row((column((image_panel, 1), gauges), 1), side))

    def _chosen_camera(self) -> Camera | None:
        """Offers the cameras that both the engine and the station file have."""
        setup = self.context.engine.state.setup
        saved = {camera.name: camera for camera in self.settings.station.cameras}
        running = setup.cameras if setup else ()
        self.chooser.offer({view.name: i for i, view in enumerate(running) if view.name in saved})
        return saved.get(self.chooser.currentText())

    def _follow(self, index: int, camera: Camera) -> None:
        """Makes the reader read this camera, in the way that the tabs ask for."""
        if self._shown != (index, camera.name):
            self._shown = (index, camera.name)
            self._stop_reading()
            self._set_held(is_held=False)
            self._options = Options(backlit=camera.backlit)
            self._snapshot = Snapshot()
            self.view.show_measures(None)
            self.focus.reset()
            for tab in self._tabs.values():
                tab.begin(index, camera)
        flat_field = self.flat_field.flat_field
        show_corrected = self.flat_field.show_corrected.isChecked()
        options = self._options
        if flat_field is not options.flat_field or show_corrected != options.show_corrected:
            self._options = replace(options, flat_field=flat_field, show_corrected=show_corrected)
        if self._reader is None:
            self._reader = SnapshotReader(self.context.place, index, self._options)
        self._reader.options = self._options
        self._reader.learner = self.flat_field.learner

    def _take_result(self) -> None:
        assert self._reader is not None
        result = self._reader.result
        if result.snapshot.controls != self._snapshot.controls and not _is_automatic(
            result.snapshot
        ):
            self.focus.reset()  # The figure includes the sensor's noise, which the gain changes.
        self._snapshot = result.snapshot
        is_new = result.measures not in (None, self.view.measures)
        if is_new and result.options.held is self._options.held:
            self.view.show_measures(result.measures)
            self.profile.update()

    def _show_overlays(self, camera: Camera) -> None:
        view = self.view
        tab = list(self._tabs.values())[self.tabs.currentIndex()]
        view.set_tool(tab.tool)
        bands = [Band(lane, theme.REPLAY, "Ignored") for lane in self.lanes.lanes]
        bands += [Band(streak, theme.WARNING, "Dirt") for streak in self._snapshot.dirty_columns]
        points = self.scale.points if tab is self.scale else []
        note = self._note()
        if (bands, points, note) != (view.bands, view.points, view.note):
            view.bands = bands
            view.points = points
            view.note = note
            view.update()
            self.profile.update()
        measures = view.measures
        self.readout.setText(self._readout(camera))
        is_corrected = measures is not None and measures.corrected_profile is not None
        self._legend.setText("Grey: from the camera. Blue: corrected." if is_corrected else "")
        self.histogram.show_measures(measures)
        self.focus.show_measures(measures, (view.in_view.left, view.in_view.right))
        self.edges.show_measures(measures, camera)

    def _note(self) -> str:
        """Says why the image is missing or old."""
        status = self.context.engine.state.status
        snapshot = self._snapshot
        if status is None:
            return "The station does not answer"
        if snapshot.fault:
            return f"No new picture: {snapshot.fault}"
        if snapshot.serial and snapshot.age_s < _MAX_FRESH_S:
            return ""
        note = f"No new picture for {snapshot.age_s:.0f} s" if snapshot.serial else "No picture yet"
        if status.activity is Activity.FINISHED:
            return f"{note}: the files have ended"
        if status.activity is not Activity.STOPPED:
            return note
        has_trigger = any(control.name == "trigger" for control in snapshot.controls or ())
        remedy = ". Turn the trigger off to see the standing strip" if has_trigger else ""
        return f"{note}: the line stands{remedy}"

    def _readout(self, camera: Camera) -> str:
        measures = self.view.measures
        if measures is None:
            return camera.description
        parts = [f"{measures.columns} × {len(measures.image)} px", f"zoom {self.view.scale:.0%}"]
        if pixel := self.view.pointed_pixel:
            x, y = pixel
            parts.append(f"column {x}, row {y}: grey {measures.image[y, x]}")
        else:
            parts.append(camera.description)
        return "  ·  ".join(parts)

    def _toggle_hold(self) -> None:
        self._set_held(is_held=self.hold.isChecked())

    def _set_held(self, *, is_held: bool) -> None:
        measures = self.view.measures
        held = measures.image if is_held and measures else None
        if held is not self._options.held:
            self._options = replace(self._options, held=held)
        self.hold.setChecked(held is not None)
        if held is None:
            self.scale.clear_points()  # They belong to the image that was held.

    def _stop_reading(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None


def _is_automatic(snapshot: Snapshot) -> bool:
    return any(control.is_automatic for control in snapshot.controls or ())
