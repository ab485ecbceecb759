"""Finds the heads and tails of separate pieces in each camera's frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inspector.config.line import PieceSettings
from inspector.domain.findings import Findings
from inspector.domain.frames import View
from inspector.domain.pixels import Floats
from inspector.domain.readings import PIECE_LENGTH, Value, reading_key
from inspector.engine.booking.results import InspectedFrame
from inspector.engine.tracking.coils.pieces import Piece, PieceTracker, Sighting
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.vision.piece_ends import shows_an_end, steel_rows

_MAX_LENGTH_ERROR = 0.01  # This is a share of the length that the plant gives.
_MIN_LENGTH_ERROR_M = 0.02


class SteelSpan(NamedTuple):
    """The part of a frame that shows a piece."""

    run_m: float
    end_m: float
    piece_start_m: float
    is_head: bool  # It is this camera's first frame after darkness.


@dataclass(eq=False)
class _Camera:
    end_rows: int  # A head or a tail is curved over at most this many rows.
    recent: Sequence[Floats] = ()  # The profiles of the last frames, without a break.
    piece: Piece | None = None
    is_dark: bool = False  # The piece has vanished with no tail, so the lamp may have failed.
    head_rows: int | None = None  # The rows seen of a head that is still to be judged.
    given_length_m: float | None = None
    empty_from_m: float | None = None


class PieceBooker:
    """Says which frames show the empty line. It is not thread-safe.

    Darkness is the empty line only after a tail. Any other darkness stays a gap and an alarm.
    """

    def __init__(
        self, settings: PieceSettings, views: Sequence[View], pieces: PieceTracker
    ) -> None:
        self.is_empty_line = False  # These two are of the frame that was last looked at.
        self.steel: SteelSpan | None = None
        self._settings = settings
        self._pieces = pieces
        self._cameras = [_Camera(round(settings.end_m / view.scale.metres(1))) for view in views]

    def find_ends(self, inspected: InspectedFrame) -> None:
        """Looks at a frame or a gap, and starts the coil of a piece whose head it shows."""
        positioned = inspected.positioned
        camera = self._cameras[positioned.camera]
        self.is_empty_line = False
        self.steel = None
        if inspected.findings is None:
            camera.recent = ()
            camera.head_rows = None
        elif inspected.row_profile:
            self._remember(camera, inspected.row_profile.grey)
            if inspected.findings.strip_px:
                self._follow_steel(camera, positioned, inspected.findings)
            else:
                self._follow_darkness(camera, positioned)

    def note_needed(self, camera: int, needed: Iterable[int]) -> None:
        """Notes the cameras in whose views the piece lies that this camera is on."""
        if piece := self._cameras[camera].piece:
            piece.needed_cameras.update(needed)

    def review(self, ends_m: Sequence[float], *, is_last: bool) -> list[int]:
        """Ends the pieces that have passed. Returns the cameras that have missed one."""
        if is_last:
            for index, camera in enumerate(self._cameras):
                if camera.piece and not camera.is_dark:
                    self._look_for_tail(camera, camera.piece.sightings[index])
        # A camera that stays dark must not keep a piece open whose tail another has seen.
        busy = [
            camera.piece
            for camera in self._cameras
            if camera.piece and not (camera.is_dark and _has_a_tail(camera.piece))
        ]
        return self._pieces.review(ends_m, busy, is_last=is_last)

    def _remember(self, camera: _Camera, grey: Floats) -> None:
        """Keeps the frames that a whole head or tail can lie in, with a frame at each side."""
        recent = [each for each in camera.recent if each.shape[1] == grey.shape[1]]
        while sum(map(len, recent[1:-1])) > camera.end_rows:
            del recent[0]
        camera.recent = [*recent, grey]

    def _follow_steel(self, camera: _Camera, positioned: PositionedFrame, found: Findings) -> None:
        grey = camera.recent[-1]
        is_head = camera.piece is None or camera.is_dark
        start_m = positioned.run_m
        end_m = positioned.end_m
        if is_head or found.ends_dark:
            first, end = steel_rows(grey)
            row_m = positioned.length_m / len(grey)
            start_m += first * row_m if is_head else 0.0
            end_m -= (len(grey) - end) * row_m if found.ends_dark else 0.0
        if is_head:
            camera.piece = self._pieces.begin(positioned.camera, start_m)
            camera.recent = camera.recent[-2:]
            camera.is_dark = False
            camera.head_rows = 0
            camera.empty_from_m = None
        assert camera.piece is not None
        sighting = camera.piece.sightings[positioned.camera]
        sighting.end_m = end_m
        self.steel = SteelSpan(start_m, end_m, camera.piece.start_m, is_head)
        camera.given_length_m = _given_length_m(positioned.readings)
        if camera.head_rows is not None:
            camera.head_rows += len(grey)
            sighting.has_head |= shows_an_end(np.vstack(camera.recent)[::-1])
            if sighting.has_head or camera.head_rows > camera.end_rows + len(grey):
                camera.head_rows = None

    def _follow_darkness(self, camera: _Camera, positioned: PositionedFrame) -> None:
        if camera.piece and not camera.is_dark:
            self._look_for_tail(camera, camera.piece.sightings[positioned.camera])
        if camera.piece:
            return
        if camera.empty_from_m is None:
            camera.empty_from_m = positioned.run_m
        limit_m = self._settings.max_empty_m
        self.is_empty_line = limit_m is None or positioned.end_m - camera.empty_from_m <= limit_m

    def _look_for_tail(self, camera: _Camera, sighting: Sighting) -> None:
        if given_m := camera.given_length_m:
            error_m = abs(sighting.end_m - sighting.start_m - given_m)
            if error_m <= max(_MAX_LENGTH_ERROR * given_m, _MIN_LENGTH_ERROR_M):
                sighting.has_head = True
                sighting.has_tail = True
        if camera.recent and not sighting.has_tail:
            sighting.has_tail = shows_an_end(np.vstack(camera.recent))
        if sighting.has_tail:
            camera.piece = None
        else:
            camera.is_dark = True


def _has_a_tail(piece: Piece) -> bool:
    return any(sighting.has_tail for sighting in piece.sightings.values())


def _given_length_m(readings: Mapping[str, Value]) -> float | None:
    for name, value in readings.items():
        if reading_key(name) == PIECE_LENGTH and isinstance(value, float):
            return value
    return None
