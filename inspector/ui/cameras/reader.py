"""Fetches one camera's snapshots and measures them, on a thread and a link of its own."""

import logging
import threading
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inspector.config.flat_field import FlatField
from inspector.domain.pixels import Pixels
from inspector.link.client import LinkClient
from inspector.link.snapshots import Snapshot, SnapshotRequest
from inspector.ui.cameras.measures import Measures, measure
from inspector.vision.flat_field import FlatFieldCorrector
from inspector.vision.flat_field_learner import FlatFieldLearner

log = logging.getLogger(__name__)

_POLL_S = 0.1
_RECONNECT_S = 3.0  # A large image can take over a second on a busy PC.
_MIN_REST_S = 0.08
# The reader rests this many times as long as an image took, to leave the cores to the engine.
_REST_FACTOR = 4
_MAX_REST_S = 2.0


@dataclass(frozen=True, eq=False)
class Options:
    """Says how images are measured. A `held` image is measured in place of the newest."""

    held: Pixels | None = None
    flat_field: FlatField | None = None
    show_corrected: bool = False
    backlit: bool | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """Holds the newest snapshot without its pixels, and the measures for `options`."""

    snapshot: Snapshot
    measures: Measures | None
    options: Options


class SnapshotReader:
    """Runs until it is closed. Qt's thread sets `options` and `learner`, and reads `result`.

    The engine sends images only to a reader, so there must be none while the page is hidden.
    """

    def __init__(self, data_dir: Path, camera: int, options: Options) -> None:
        self.options = options
        self.learner: FlatFieldLearner | None = None  # It is given each new image.
        self.result = Result(Snapshot(), None, options)
        self._data_dir = data_dir
        self._camera = camera
        self._newest: Pixels | None = None
        self._flat_field: FlatField | None = None
        self._corrector: FlatFieldCorrector | None = None
        self._closing = threading.Event()
        threading.Thread(target=self._run, name="snapshots", daemon=True).start()

    def close(self) -> None:
        """Tells the thread to end, and does not wait for it."""
        self._closing.set()

    def _run(self) -> None:
        link = LinkClient(self._data_dir, status_only=True, reconnect_s=_RECONNECT_S)
        with closing(link):
            while not self._closing.is_set():
                started_s = time.monotonic()
                link.want_snapshot(SnapshotRequest(self._camera, self.result.snapshot.serial))
                update = None
                while update is None and not self._closing.is_set():
                    update = link.poll(_POLL_S)
                if update and update.snapshot:
                    self._take_or_report(update.snapshot)
                rest_s = _REST_FACTOR * (time.monotonic() - started_s)
                self._closing.wait(min(max(rest_s, _MIN_REST_S), _MAX_REST_S))

    def _take_or_report(self, snapshot: Snapshot) -> None:
        try:
            self._take(snapshot)
        except Exception as error:  # If this thread ended, an old image would pass for a live one.
            log.exception("A snapshot could not be measured")
            self._newest = None
            failed = replace(snapshot, data=None, fault=f"it could not be measured: {error}")
            self.result = replace(self.result, snapshot=failed)

    def _take(self, snapshot: Snapshot) -> None:
        if snapshot.data is not None:
            shape = (snapshot.rows, snapshot.columns)
            self._newest = np.frombuffer(snapshot.data, np.uint8).reshape(shape)
            if learner := self.learner:
                learner.add(self._newest)
        options = self.options
        image = self._newest if options.held is None else options.held
        measures = self.result.measures
        is_done = measures and measures.image is image and options is self.result.options
        if image is not None and not is_done:
            corrector = self._corrector_for(options.flat_field)
            measures = measure(
                image, corrector, show_corrected=options.show_corrected, backlit=options.backlit
            )
        self.result = Result(replace(snapshot, data=None), measures, options)

    def _corrector_for(self, flat_field: FlatField | None) -> FlatFieldCorrector | None:
        if flat_field is not self._flat_field:
            self._flat_field = flat_field
            self._corrector = FlatFieldCorrector(flat_field) if flat_field else None
        return self._corrector
