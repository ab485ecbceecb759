"""Puts each camera's frames on one axis along the line, and finds the strip between them."""

from collections import deque
from dataclasses import dataclass, field, replace

from inspector.config.cameras import Camera, DeviceSource
from inspector.config.station import Station
from inspector.domain.faults import Fault
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels
from inspector.domain.readings import Value
from inspector.engine.checkpoint import Checkpoint, LaneState
from inspector.engine.coil_book import CoilBook
from inspector.engine.line import Line
from inspector.engine.slip import Reckoning, SlipWatch
from inspector.vision.exposure import is_repeat, shows_the_same

_USUAL_ROWS = 256  # The length given to a lost frame before any has been seen.
_REPEATS_IN_FILES = 10  # A folder may well hold a few copies of one picture.
_LEAST_ROWS = 16
_DOUBT_S = 3.0


@dataclass(frozen=True, eq=False)
class Passage:
    """Strip that passed one camera: a `frame` to inspect, or else a gap.

    A gap with no `fault` is strip that was not at this camera while the station ran.
    """

    camera: int
    run_m: float
    lane: LaneState  # As it is once this has been booked.
    at_s: float
    frame: Frame | None = None
    readings: dict[str, Value] = field(default_factory=dict)
    fault: Fault | None = None
    detail: str = ""

    @property
    def length_m(self) -> float:
        return self.lane.end_m - self.run_m


@dataclass(eq=False)
class _Lane:
    index: int
    camera: Camera
    lead_m: float  # How far upstream it is of the last camera.
    state: LaneState
    excuse: Fault | None  # Why there may be a gap before its next frame.
    heard: bool = False
    image: Pixels | None = None
    repeats: int = 0
    reached_m: float = 0.0
    seen_s: float = 0.0
    still_s: float = 0.0  # When its picture last agreed with the line's speed.
    slip: SlipWatch = field(default_factory=SlipWatch)


class Placer:
    """A line-scan frame's place comes from its number, and an area-scan one's from the travel.

    Not thread-safe.
    """

    def __init__(self, station: Station, line: Line, coils: CoilBook, before: Checkpoint) -> None:
        self._line, self._coils = line, coils
        self._nominal_m_per_s = station.line.speed_m_per_min / 60
        self._played = station.cameras[0].is_played
        last_mm = max(camera.offset_mm.along for camera in station.cameras)
        states = before.lanes or [
            LaneState(frame_m=camera.view.scale.metres(_USUAL_ROWS)) for camera in station.cameras
        ]
        excuse = Fault.RESTARTED if before.running else None
        self._lanes = [
            _Lane(index, camera, (last_mm - camera.offset_mm.along) / 1000, state, excuse)
            for index, (camera, state) in enumerate(zip(station.cameras, states, strict=True))
        ]
        self._lead_m = max(lane.lead_m for lane in self._lanes)
        self._source_coils: deque[str] = deque((coil.id for coil in before.coils), 4)
        self._plant_names_coils = False
        self.offset_m = before.offset_m  # The run at the last camera, less the line's travel.

    @property
    def states(self) -> tuple[LaneState, ...]:
        return tuple(lane.state for lane in self._lanes)

    def head_m(self) -> float:
        """The run that is under the first camera now."""
        if self._played or self.offset_m is None:
            return self._placed_m
        return self._line.travel_m() + self.offset_m + self._lead_m

    def place(self, frame: Frame, at_s: float) -> list[Passage]:
        lane, travel_m = self._lanes[frame.camera], self._line.travel_m(at_s)
        before, lane.image = lane.image, frame.image
        if lane.camera.is_area_scan:
            passages = self._place_area(lane, frame, before, at_s, travel_m)
        else:
            passages = self._place_line(lane, frame, before, at_s, travel_m)
        lane.heard, lane.excuse = True, None
        if passages:
            self._turn_coil(frame, passages, travel_m)
        if passages and passages[-1].frame:
            behind_m = self._lead_m - lane.lead_m
            passages[-1].readings.update(self._line.in_force(at_s, travel_m - behind_m))
        return passages

    def place_blind(self, camera: int, at_s: float) -> list[Passage]:
        """The strip that has passed a lost camera since this was last asked. Files wait."""
        lane, travel_m = self._lanes[camera], self._line.travel_m(at_s)
        lane.excuse, lane.image = Fault.CAMERA_LOST, None
        passages = [] if self._played else self._unseen(lane, at_s, travel_m, Fault.CAMERA_LOST)
        if passages:
            self._turn_coil(None, passages, travel_m)
        return passages

    def place_rest(self, at_s: float) -> list[Passage]:
        """As the station stops: what some cameras have seen, and the others have not."""
        rests = ((lane, self._placed_m - lane.state.end_m) for lane in self._lanes)
        return [self._gap(lane, rest_m, at_s, None) for lane, rest_m in rests if rest_m > 1e-6]

    def stand(self) -> None:
        """The line stands, so a new coil does not wait for a frame."""
        self._take_coil_news(self._line.travel_m(), self._placed_m)

    @property
    def _placed_m(self) -> float:
        return max(lane.state.end_m for lane in self._lanes)

    def _place_line(
        self, lane: _Lane, frame: Frame, before: Pixels | None, at_s: float, travel_m: float
    ) -> list[Passage]:
        image, is_device = frame.image, isinstance(lane.camera.source, DeviceSource)
        missed, fault = frame.number - lane.state.next_number, lane.excuse or Fault.FRAMES_LOST
        frame_m = lane.state.frame_m if image is None else lane.camera.view.scale.metres(len(image))
        lane.state = LaneState(frame.number + 1, lane.state.end_m, frame_m)
        # The picture decides, so that a speed which is stuck at zero cannot stop inspection.
        standing = is_device and self._line.is_stopped()
        if standing and (image is None or shows_the_same(image, before)):
            return []
        passages = [*self._lead_in(lane, at_s)]
        anew = frame.resumed or (is_device and (lane.excuse or not lane.heard))
        if anew:  # Its numbers say nothing of what went by before, so the line's travel must.
            lane.slip.forget()
            unplaced_m = 0.0 if self.offset_m is None else self._unplaced_m(lane, travel_m)
            missed = round(unplaced_m / frame_m) - 1
        if missed > 0:
            starting = anew and not (lane.heard or lane.excuse)
            detail = f"{missed} frames went by unseen"
            passages.append(
                self._gap(lane, missed * frame_m, at_s, None if starting else fault, detail)
            )
        if is_device:
            passages += self._slip(lane, at_s, travel_m)
        lane.repeats = lane.repeats + 1 if image is not None and is_repeat(image, before) else 0
        if image is None:
            passages.append(self._gap(lane, frame_m, at_s, Fault.UNREADABLE, frame.origin))
        elif lane.repeats > (_REPEATS_IN_FILES if self._played else 0):
            passages.append(self._frozen(lane, frame_m, at_s))
        else:
            passages.append(self._advance(lane, frame_m, at_s, frame))
        self.offset_m = lane.state.end_m - lane.lead_m - travel_m
        return passages

    def _place_area(
        self, lane: _Lane, frame: Frame, before: Pixels | None, at_s: float, travel_m: float
    ) -> list[Passage]:
        """New steel comes in at the bottom. Only rows that no earlier frame gave are inspected."""
        if (image := frame.image) is None:
            return self._unseen(lane, at_s, travel_m, Fault.UNREADABLE, frame.origin)
        scale = lane.camera.view.scale
        whole_m = scale.metres(len(image))
        lane.state = replace(lane.state, frame_m=whole_m)
        self.offset_m = whole_m - travel_m if self.offset_m is None else self.offset_m
        passages = [*self._lead_in(lane, at_s), *self._doubt(lane, image, before, at_s)]
        new_m = self._unplaced_m(lane, travel_m)
        step_m, lane.reached_m = travel_m - lane.reached_m, travel_m
        repeat = is_repeat(image, before)
        if (unseen_m := new_m - whole_m) > scale.metres(1):
            fault = lane.excuse or (Fault.FRAMES_LOST if lane.heard else None)
            detail = "The strip moved more than a picture's length between two pictures"
            passages.append(
                self._frozen(lane, unseen_m, at_s)
                if repeat
                else self._gap(lane, unseen_m, at_s, fault, detail)
            )
        rows = min(round(new_m / scale.metres(1)), len(image))
        # A sliver costs as much to book as a frame, and shows the network little.
        can_wait = 2 * rows < len(image) and new_m + 3 * step_m < whole_m
        if not repeat and rows >= _LEAST_ROWS and (not can_wait or self._line.is_stopped()):
            new = replace(frame, image=image[-rows:], file=b"")
            passages.append(self._advance(lane, scale.metres(rows), at_s, new))
        return passages

    def _doubt(
        self, lane: _Lane, image: Pixels, before: Pixels | None, at_s: float
    ) -> list[Passage]:
        """Strip that moves while its speed reads zero cannot be placed, and must not go unsaid."""
        step_s, lane.seen_s = at_s - lane.seen_s, at_s
        if before is None or not self._line.is_stopped() or shows_the_same(image, before):
            lane.still_s = at_s
        if at_s - lane.still_s < _DOUBT_S:
            return []
        length_m = self._nominal_m_per_s * step_s
        self.offset_m = (self.offset_m or 0.0) + length_m
        detail = "The picture keeps changing, while the speed reads zero or less"
        return [self._gap(lane, length_m, at_s, Fault.SPEED_DOUBTED, detail)]

    def _slip(self, lane: _Lane, at_s: float, travel_m: float) -> list[Passage]:
        state, m_per_s = lane.state, self._line.speeds_m_per_s()[1]
        if m_per_s is None:
            lane.slip.forget()
            return []
        now = Reckoning(at_s, travel_m, m_per_s, state.end_m)
        short_m = state.frame_m * lane.slip.frames_short(now, state.frame_m)
        detail = f"The line ran {short_m:.1f} m further than the pictures: check encoder and scale"
        return [self._gap(lane, short_m, at_s, Fault.FRAMES_LOST, detail)] if short_m else []

    def _unseen(
        self, lane: _Lane, at_s: float, travel_m: float, fault: Fault, detail: str = ""
    ) -> list[Passage]:
        """What has gone by with no picture, except what the next one may yet show."""
        self.offset_m = -travel_m if self.offset_m is None else self.offset_m
        frames = int(self._unplaced_m(lane, travel_m) / lane.state.frame_m) - 1
        if frames < 1:
            return []
        lead_in = self._lead_in(lane, at_s)
        return [*lead_in, self._gap(lane, frames * lane.state.frame_m, at_s, fault, detail)]

    def _unplaced_m(self, lane: _Lane, travel_m: float) -> float:
        return travel_m + (self.offset_m or 0.0) + lane.lead_m - max(lane.state.end_m, lane.lead_m)

    def _lead_in(self, lane: _Lane, at_s: float) -> list[Passage]:
        """The strip that lay between this camera and the last when the station started."""
        short_m = lane.lead_m - lane.state.end_m
        return [self._gap(lane, short_m, at_s, None)] if short_m > 0 else []

    def _frozen(self, lane: _Lane, length_m: float, at_s: float) -> Passage:
        return self._gap(
            lane, length_m, at_s, Fault.FROZEN, "The same picture comes again and again"
        )

    def _gap(
        self, lane: _Lane, length_m: float, at_s: float, fault: Fault | None, detail: str = ""
    ) -> Passage:
        return replace(self._advance(lane, length_m, at_s, None), fault=fault, detail=detail)

    def _advance(self, lane: _Lane, length_m: float, at_s: float, frame: Frame | None) -> Passage:
        start = lane.state
        lane.state = LaneState(start.next_number, start.end_m + length_m, start.frame_m)
        return Passage(lane.index, start.end_m, lane.state, at_s, frame)

    def _turn_coil(self, frame: Frame | None, passages: list[Passage], travel_m: float) -> None:
        from_m, last = passages[0].run_m, passages[-1]
        source_coil = frame and not self._plant_names_coils and frame.coil
        if frame and source_coil and source_coil not in self._source_coils:
            self._source_coils.append(source_coil)
            head_m = last.run_m - frame.coil_position_m
            self._coils.begin(source_coil, max(head_m, from_m), partial=head_m < from_m - 1e-6)
        elif self._coils.newest is None:
            self._coils.begin(None, 0.0)
        others = (lane.state.end_m for lane in self._lanes if lane.index != last.camera)
        self._take_coil_news(travel_m, max([last.run_m, *others]))

    def _take_coil_news(self, travel_m: float, run_m: float) -> None:
        for news in self._line.take_coil_news(travel_m):
            self._plant_names_coils = True
            self._coils.begin(news.id, run_m, partial=news.already_running, late=news.late)
