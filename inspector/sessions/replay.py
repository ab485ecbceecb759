"""Plays a session as the updates that the engine sent, so that the live views can show it."""

import time
from collections.abc import Callable

from inspector.domain.frames import Stretch
from inspector.domain.messages.message import text_of
from inspector.link.messages import CloseUp, Mark, Slice, StationInfo, Update
from inspector.link.previews import mark_of, no_preview, preview_of
from inspector.sessions.records import Gap
from inspector.sessions.replay_status import StatusHistory
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.frames import FrameRow

_MAX_FRAMES_PER_CAMERA = 14  # This is more than fill the view.
_MAX_GAPS = 200
_MAX_CLOSE_UPS = 16
_MAX_STEP_S = 0.5  # A window that was busy for longer does not make the replay jump.
_FRAMES_PAST_DEFECT = 3
_TREND_S = 300
_TINY_M = 1e-6
_AFTER_EVERY_ID = 2**62


class Replay:
    """Plays one session. One that is still being written can be played up to its present end.

    A `direction` is 1 for forwards and -1 for backwards.
    """

    def __init__(self, session: Session, clock: Callable[[], float] = time.monotonic) -> None:
        self.session = session
        self.speed = 1.0
        self.playing = False
        self.start = session.frames.first_time() or session.started_at
        self.end = session.last_time
        self.time = self.start
        self._clock = clock
        self._polled_at = clock()
        self._history = StatusHistory(session, self.start)
        self._jumps = 0
        self._sent_until: float | None = None  # It is None until the first update after a seek.

    @property
    def run_span_m(self) -> tuple[float, float]:
        return self.session.frames.run_span_m()

    @property
    def run_m(self) -> float:
        frames = self.session.frames.latest(after=0, until=self.time, limit=1)
        return frames[0].run_m if frames else 0.0

    def seek(self, to_time: float) -> None:
        self.end = self.session.last_time
        self.time = min(max(to_time, self.start), self.end)
        self._sent_until = None

    def seek_run(self, run_m: float) -> None:
        """Goes to the frame that holds this place, or else to the first one after it."""
        frame = self.session.frames.at_run(run_m)
        self.seek(frame.time if frame else self.start)

    def step(self, direction: int) -> None:
        frames = self.session.frames
        find = frames.time_after if direction > 0 else frames.time_before
        self._stop_at(find(self.time))

    def go_to_alarm(self, direction: int) -> bool:
        """Returns whether there was an alarm in that direction."""
        alarms = self.session.alarms
        find = alarms.time_after if direction > 0 else alarms.time_before
        found = find(self.time)
        self._stop_at(found)
        return found is not None

    def go_to_defect(self, direction: int, after: int | None = None) -> CloseUp | None:
        """Goes to the next defect. `after` is the one on show, as one frame may hold several."""
        defects = self.session.defects
        find = defects.next_after if direction > 0 else defects.last_before
        shown_at = None if after is None else defects.time_of(after)
        if after is None or shown_at is None:
            found = find(self.time, _AFTER_EVERY_ID)
        else:
            found = find(shown_at, after)
        return self.show_defect(found.id) if found else None

    def show_defect(self, defect_id: int) -> CloseUp | None:
        """Goes a little past the defect, so that it lies in the middle of the view."""
        session = self.session
        defect = session.defects.by_id(defect_id)
        seen_at = session.defects.time_of(defect_id)
        if defect is None or seen_at is None:
            return None
        self.playing = False
        limit = _FRAMES_PAST_DEFECT * len(session.views)
        later_frames = session.frames.earliest(since=seen_at, limit=limit)
        self.seek(later_frames[-1].time if later_frames else seen_at)
        return session.defects.close_up(defect)

    def poll(self) -> Update | None:
        """Returns what is new since the last call, or None if the time has not moved."""
        self._advance()
        if self._sent_until == self.time:
            return None
        after = self._sent_until or 0.0
        trend_after = after
        max_frames = _MAX_FRAMES_PER_CAMERA * len(self.session.views)
        frames = self.session.frames.latest(after=after, until=self.time, limit=max_frames)
        if self._sent_until is None or len(frames) == max_frames:
            # The views start afresh when the run id changes.
            self._jumps += 1
            after = 0.0
            trend_after = self.time - _TREND_S
        self._sent_until = self.time
        return Update(
            info=self._station_info(),
            status=self._history.status_at(self.time),
            cursor=0,
            slices=self._slices(frames, after),
            close_ups=self._close_ups(after),
            trend=self._history.trend(after=trend_after, until=self.time),
        )

    def _advance(self) -> None:
        now = self._clock()
        elapsed_s = now - self._polled_at
        self._polled_at = now
        if not self.playing or self._sent_until is None:
            return
        self.time += self.speed * min(elapsed_s, _MAX_STEP_S)
        if self.time >= self.end:
            self.end = self.session.last_time
            self.playing = self.time < self.end
            self.time = min(self.time, self.end)

    def _stop_at(self, to_time: float | None) -> None:
        self.playing = False
        if to_time is not None:
            self.seek(to_time)
            self.time = to_time  # An alarm may come before the first frame.

    def _station_info(self) -> StationInfo:
        session = self.session
        uses = list(session.models().values())
        begun = [use for use in uses if use.since <= self.time]
        return StationInfo(
            run_id=f"{session.name}/{self._jumps}",
            station=session.settings.name,
            settings_digest="",
            simulated=session.settings.is_simulated,
            cameras=session.views,
            model=begun[-1].model if begun else uses[0].model,
            critical_types=session.settings.critical_types,
            provider=session.provider,
            no_gpu_reason="",
            grades=session.settings.grades,
        )

    def _slices(self, frames: list[FrameRow], after: float) -> tuple[Slice, ...]:
        from_m = min(frame.run_m for frame in frames) if frames else self.run_m
        gaps = self.session.gaps.ending_beyond(
            from_m - _TINY_M, after=after, until=self.time, limit=_MAX_GAPS
        )
        coil_keys = {frame.coil for frame in frames} | {gap.coil_key for gap in gaps}
        coil_ids = {key: self.session.coils.id_of(key) or "" for key in coil_keys}
        slices = [self._frame_slice(frame, coil_ids[frame.coil]) for frame in frames]
        slices += [_gap_slice(gap, coil_ids[gap.coil_key]) for gap in gaps]
        return tuple(sorted(slices, key=lambda piece: piece.stretch.end_m))

    def _frame_slice(self, frame: FrameRow, coil_id: str) -> Slice:
        kept = self.session.kept_image(frame.id)
        preview = preview_of(kept.image) if kept else no_preview(frame.rows, frame.columns)
        stretch = Stretch(coil_id, frame.position_m, frame.run_m, frame.length_m)
        marks = self._marks(frame)
        return Slice(frame.camera, stretch, preview, marks, frame.edge_mm, frame.origin)

    def _marks(self, frame: FrameRow) -> tuple[Mark, ...]:
        marks = []
        for defect_id, region in self.session.regions.of_frame(frame.id):
            # A part is shown with the type and severity that the whole defect got in the end.
            whole = self.session.defects.by_id(defect_id) or region
            marks.append(mark_of(region, defect_id, whole.type, whole.severity))
        return tuple(marks)

    def _close_ups(self, after: float) -> tuple[CloseUp, ...]:
        defects = self.session.defects
        critical = defects.latest_critical(after=after, until=self.time, limit=1)
        latest = defects.latest(after=after, until=self.time, limit=_MAX_CLOSE_UPS)
        by_id = {defect.id: defect for defect in (*critical, *latest)}
        return tuple(defects.close_up(by_id[defect_id]) for defect_id in sorted(by_id))


def _gap_slice(gap: Gap, coil_id: str) -> Slice:
    stretch = Stretch(coil_id, gap.position_m, gap.run_m, gap.length_m)
    return Slice(gap.camera, stretch, None, note=text_of(gap.cause))
