"""Makes a coil of each separate piece, and gives it the plant's id."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from inspector.config.line import PieceSettings
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.tracking.coils.ids import CoilChange
from inspector.engine.tracking.coils.tracker import CoilTracker

_MIN_ID_M = 1.0  # An id that lasts for less travel than this may be a blip.


@dataclass(eq=False)
class Sighting:
    """What one camera has seen of a piece."""

    start_m: float
    end_m: float
    has_head: bool = False
    has_tail: bool = False


@dataclass(eq=False)
class Piece:
    coil_key: int
    sightings: dict[int, Sighting]  # By camera.
    needed_cameras: set[int] = field(default_factory=set)  # The piece has been in their views.
    missing_cameras: set[int] = field(default_factory=set)  # They have shown an empty line on it.

    @property
    def start_m(self) -> float:
        return min(sighting.start_m for sighting in self.sightings.values())

    @property
    def end_m(self) -> float:
        return max(sighting.end_m for sighting in self.sightings.values())


class PieceTracker:
    """Owns the pieces that some camera has not passed yet. It is not thread-safe.

    After each piece comes a coil with no strip, which takes any gap in the empty line.
    """

    def __init__(
        self, settings: PieceSettings, coils: CoilTracker, changes: deque[CoilChange]
    ) -> None:
        self.pieces: list[Piece] = []
        self._settings = settings
        self._coils = coils
        self._changes = changes
        self._last_id: str | None = None
        self._last_head_m = -math.inf  # Of the last piece that an id can no longer be for.
        for coil in coils.saved_coils:
            if coil.inspected_m:  # The last engine stopped on it.
                coils.hold(coil.start_run_m, coil.start_run_m, Code.PIECE_END_UNSURE)

    @property
    def undecided_from_m(self) -> float:
        return self.pieces[0].start_m if self.pieces else math.inf

    def begin(self, camera: int, head_m: float) -> Piece:
        """Takes the place at which a camera sees steel again, and returns the piece there."""
        reach_m = self._settings.end_m
        for piece in self.pieces:
            earlier = piece.sightings.get(camera)
            has_left = earlier is not None and earlier.has_tail
            if piece.start_m - reach_m <= head_m <= piece.end_m + reach_m and not has_left:
                piece.sightings.setdefault(camera, Sighting(head_m, head_m))
                self._coils.move_head_back(piece.coil_key, head_m)
                return piece
        coil = self._coils.begin_between(head_m, head_m, head_m)
        self.pieces.append(Piece(coil.key, {camera: Sighting(head_m, head_m)}))
        return self.pieces[-1]

    def is_near_an_end(self, start_m: float, end_m: float) -> bool:
        """Whether this strip is within the curved length of a head or a tail that has been seen."""
        reach_m = self._settings.end_m
        return any(
            start_m - reach_m <= place_m <= end_m + reach_m
            for piece in self.pieces
            for sighting in piece.sightings.values()
            for place_m in (sighting.start_m, sighting.end_m)[: 1 + sighting.has_tail]
        )

    def review(
        self, ends_m: Sequence[float], busy: Collection[Piece], *, is_last: bool
    ) -> list[int]:
        """Ends the pieces that all cameras have passed. Returns the cameras that have missed one.

        `busy` are the pieces that a camera is still on.
        """
        missing = []
        for piece in list(self.pieces):
            is_over = is_last or (piece not in busy and min(ends_m) >= piece.end_m)
            missing += self._newly_missing(piece, ends_m, is_over=is_over)
            if is_over and piece is self.pieces[0]:
                self._end(piece, max(ends_m))
        return missing

    def name_coils(self, head_m: float) -> None:
        """An id is for the piece whose head comes next, or has only just passed."""
        changes = self._changes
        while changes:
            change = changes[0]
            self._coils.plant_names_coils = True
            if change.id in (None, self._last_id):
                changes.popleft()
                continue
            piece = self._piece_for(change)
            following = changes[1] if len(changes) > 1 else None
            if following and following.id and self._piece_for(following) is piece:
                self._drop_first_change(following)
            elif piece and (head_m > change.run_m + _MIN_ID_M or following or _has_ended(piece)):
                self._name(piece, changes.popleft())
            else:
                return

    def _piece_for(self, change: CoilChange) -> Piece | None:
        from_m = change.run_m - self._settings.id_within_m
        pieces = (
            each for each in self.pieces if each.end_m >= change.run_m or not _has_ended(each)
        )
        return next((each for each in pieces if each.start_m >= from_m), None)

    def _drop_first_change(self, following: CoilChange) -> None:
        """Forgets an id that another has replaced before any piece came."""
        change = self._changes.popleft()
        is_blip = following.id in (self._last_id, change.id)
        if not is_blip and not change.was_running and following.run_m - change.run_m > _MIN_ID_M:
            self._coils.warn(Message.of(Code.ID_WITHOUT_PIECE, coil=change.id or ""))

    def _name(self, piece: Piece, change: CoilChange) -> None:
        assert change.id is not None
        self._last_id = change.id
        self._coils.name(piece.coil_key, change.id, is_from_feed=True)
        earlier_heads_m = [each.start_m for each in self.pieces[: self.pieces.index(piece)]]
        last_head_m = max([self._last_head_m, *earlier_heads_m])
        if change.was_unseen and change.early_m <= last_head_m + self._settings.id_within_m:
            # The id came after an outage, and may have been meant for the piece before.
            self._coils.hold(piece.start_m, piece.end_m, Code.CHANGE_NOT_SEEN)

    def _newly_missing(self, piece: Piece, ends_m: Sequence[float], *, is_over: bool) -> list[int]:
        """Returns the cameras that show an empty line where another shows this piece."""
        reach_m = self._settings.end_m
        missing = []
        for camera in piece.needed_cameras - piece.missing_cameras:
            passed_m = min(ends_m[camera], piece.end_m)
            if sighting := piece.sightings.get(camera):
                unseen_m = max(sighting.start_m - piece.start_m, passed_m - sighting.end_m)
            else:
                unseen_m = math.inf if is_over else passed_m - piece.start_m
            if unseen_m > reach_m:
                piece.missing_cameras.add(camera)
                self._coils.hold(piece.start_m, piece.end_m, Code.NO_STRIP)
                missing.append(camera)
        return missing

    def _end(self, piece: Piece, booked_m: float) -> None:
        self.name_coils(math.inf)
        self.pieces.remove(piece)
        self._last_head_m = piece.start_m
        if not all(each.has_head and each.has_tail for each in piece.sightings.values()):
            self._coils.hold(piece.start_m, piece.end_m, Code.PIECE_END_UNSURE)
        if not self.pieces:
            tail_m = piece.end_m if _has_ended(piece) else booked_m
            self._coils.begin_between(tail_m, tail_m, tail_m)


def _has_ended(piece: Piece) -> bool:
    return any(sighting.has_tail for sighting in piece.sightings.values())
