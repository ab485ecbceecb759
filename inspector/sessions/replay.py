"""Plays a session as the engine would have told it, so that the same views show it."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from inspector.domain.alarms import most_urgent_first
from inspector.domain.coils import Coil
from inspector.domain.findings import area_percent
from inspector.domain.frames import Stretch
from inspector.domain.parameters import Parameter
from inspector.domain.readings import UNITS, ReadingQuality
from inspector.link.messages import (
    Activity,
    CloseUp,
    ShownReading,
    Slice,
    StationInfo,
    Status,
    TrendPoint,
    Update,
)
from inspector.link.previews import mark_of, no_preview, preview_of
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.verdicts import hits, judge

_SHOWN_FRAMES = 14  # For each camera: more than fill the view.
_CLOSE_UPS = 16
_TREND_S = 300


class Replay:
    """A session that is still being written can be played up to its present end."""

    def __init__(self, session: Session, clock: Callable[[], float] = time.monotonic) -> None:
        self.session = session
        self.speed = 1.0
        self.playing = False
        self._clock = clock
        self._polled_at = clock()
        self._jumps = 0
        self._told: float | None = None  # The time up to which the views have been told.
        self._told_trend = 0.0
        self._names = self._reading_names()
        self.start = session.value("SELECT min(time) FROM frames") or session.started_at
        self.end = session.last_time
        self.time: float = self.start

    @property
    def run_span_m(self) -> tuple[float, float]:
        ends = (self.session.value(f"SELECT {end}(run_m) FROM frames") for end in ("min", "max"))
        return next(ends) or 0.0, next(ends) or 0.0

    @property
    def run_m(self) -> float:
        return last[0].run_m if (last := self._frames(0, 1)) else 0.0

    def seek(self, to_time: float) -> None:
        self.end = self.session.last_time
        self.time, self._told = min(max(to_time, self.start), self.end), None

    def seek_run(self, run_m: float) -> None:
        """To the frame that holds this place, or else to the first one after it."""
        query = "SELECT time, run_m + length_m FROM frames WHERE run_m {} LIMIT 1"
        before = self.session.query(query.format("<= ? ORDER BY run_m DESC"), run_m)
        after = self.session.query(query.format("> ? ORDER BY run_m"), run_m)
        rows = before if before and (before[0][1] > run_m or not after) else after
        self.seek(rows[0][0] if rows else self.start)

    def step(self, direction: int) -> None:
        self._go("frames", direction)

    def go_to_alarm(self, direction: int) -> bool:
        return self._go("alarms", direction, "action IN ('raised', 'repeated') AND")

    def go_to_defect(self, direction: int, after: int | None = None) -> CloseUp | None:
        """`after` is the defect on show, since one frame may hold several."""
        sign, order = (">", "") if direction > 0 else ("<", "DESC")
        at = self.session.value("SELECT time FROM defects WHERE id = ?", after)
        place = (self.time, 2**62) if at is None else (at, after)
        where = f"(time, id) {sign} (?, ?) ORDER BY time {order}, id {order} LIMIT 1"
        found = self.session.defects(where, *place)
        return self.show_defect(found[0].id) if found else None

    def show_defect(self, defect_id: int) -> CloseUp | None:
        """Goes a little past the defect, so that it can stand in the middle of the view."""
        session = self.session
        for defect in session.defects("id = ?", defect_id):
            self.playing = False
            first = session.value("SELECT time FROM defects WHERE id = ?", defect_id)
            ahead = session.frames("time >= ? ORDER BY time LIMIT ?", first, 3 * len(session.views))
            self.seek(ahead[-1].time if ahead else first)
            return session.close_up(defect)
        return None

    def poll(self) -> Update | None:
        """None if nothing has changed."""
        elapsed_s, self._polled_at = self._clock() - self._polled_at, self._clock()
        if self.playing and self._told is not None:
            self.time += self.speed * min(elapsed_s, 0.5)
            if self.time >= self.end:
                self.end = self.session.last_time
                self.time, self.playing = min(self.time, self.end), self.time < self.end
        if self._told == self.time:
            return None
        most = _SHOWN_FRAMES * len(self.session.views)
        frames = self._frames(self._told or 0, most)
        if self._told is None or len(frames) == most:
            self._jumps, self._told, self._told_trend = self._jumps + 1, 0.0, self.time - _TREND_S
        since, self._told = self._told, self.time
        return Update(
            self._setup(),
            self._status(),
            0,
            self._slices(frames, since),
            self._close_ups(since),
            self._trend(),
        )

    def _go(self, table: str, direction: int, condition: str = "") -> bool:
        pick, sign = ("min", ">") if direction > 0 else ("max", "<")
        query = f"SELECT {pick}(time) FROM {table} WHERE {condition} time {sign} ?"
        self.playing = False
        if (found := self.session.value(query, self.time)) is not None:
            self.seek(found)
            self.time = found  # An alarm may come before the first frame.
        return found is not None

    def _frames(self, since: float, most: int) -> list[FrameRow]:
        where = "time > ? AND time <= ? ORDER BY time DESC LIMIT ?"
        return self.session.frames(where, since, self.time, most)[::-1]

    def _setup(self) -> StationInfo:
        session, station = self.session, self.session.settings
        models = [model for since, model in session.models().values() if since <= self.time]
        return StationInfo(
            run_id=f"{session.name}/{self._jumps}",
            station=station.name,
            settings_digest="",
            simulated=station.is_simulated,
            cameras=tuple(session.views),
            model=models[-1] if models else session.models()[1][1],
            critical_types=station.critical_types,
            provider=session.provider,
            no_gpu_reason="",
            grades=station.grades,
        )

    def _slices(self, frames: list[FrameRow], since: float) -> tuple[Slice, ...]:
        session, slices = self.session, []
        coil_id = "SELECT id FROM coils WHERE key = ?"
        for frame in frames:
            kept = session.picture(frame.id)
            picture = preview_of(kept.image) if kept else no_preview(frame.rows, frame.columns)
            marks = []
            for defect_id, region in session.regions(frame.id):
                named = session.query("SELECT type, severity FROM defects WHERE id = ?", defect_id)
                marks.append(
                    mark_of(region, defect_id, *(named or [(region.type, region.severity)])[0])
                )
            coil = session.value(coil_id, frame.coil) or ""
            stretch = Stretch(coil, frame.position_m, frame.run_m, frame.length_m)
            slices.append(
                Slice(frame.camera, stretch, picture, tuple(marks), frame.edge_mm, frame.origin)
            )
        from_m = min((frame.run_m for frame in frames), default=self.run_m)
        where = (
            "run_m + length_m > ? AND time > ? AND time <= ? ORDER BY run_m + length_m LIMIT 200"
        )
        for gap in session.gaps(where, from_m - 1e-6, since, self.time):
            stretch = Stretch(
                session.value(coil_id, gap.coil) or "", gap.position_m, gap.run_m, gap.length_m
            )
            slices.append(Slice(gap.camera, stretch, None, note=gap.cause))
        return tuple(sorted(slices, key=lambda piece: piece.stretch.end_m))

    def _close_ups(self, since: float) -> tuple[CloseUp, ...]:
        session, span = self.session, "time > ? AND time <= ? ORDER BY time DESC LIMIT ?"
        critical = session.defects(f"critical AND {span}", since, self.time, 1)
        defects = {
            d.id: d for d in (*critical, *session.defects(span, since, self.time, _CLOSE_UPS))
        }
        return tuple(session.close_up(defects[number]) for number in sorted(defects))

    def _status(self) -> Status:
        session = self.session
        query = "SELECT * FROM moments WHERE time <= ? ORDER BY time DESC LIMIT 1"
        moment = session.query(query, self.time) or [
            (self.start, Activity.INSPECTING, *[None] * 12)
        ]
        at, activity, _, _, speed, rate, key, *totals = moment[0]
        coil = self._coil(at, key, totals)
        last_events = "rowid IN (SELECT max(rowid) FROM alarms WHERE time <= ? GROUP BY key)"
        alarms = (event.alarm for event in session.alarm_events(last_events, self.time))
        return Status(
            activity=Activity(activity),
            time=self.time,
            stalled_s=0.0,
            session=session.name,
            coil=coil,
            judgement=judge(coil, session.settings, so_far=True) if coil else None,
            speed_m_per_min=speed,
            frames_per_s=rate,
            alarms=most_urgent_first(alarm for alarm in alarms if alarm.is_listed),
            readings=tuple(filter(None, map(self._reading, self._names))),
        )

    def _coil(self, at: float, key: int | None, totals: list[Any]) -> Coil | None:
        """The last second's totals, and the frames and defects since then."""
        session = self.session
        for last in self._frames(0, 1):
            if key is None or (last.time > at and last.coil != key):
                key, at, totals = last.coil, at - 1, [0.0, 0.0, 0.0, 0.0, 0, 0, "{}"]
        if not (stored := session.coils("key = ?", key)):
            return None
        inspected_m, gap_m, strip_mm2, defect_mm2, defects, critical, counted = totals
        span = ("time > ? AND time <= ? AND +coil = ?", at, self.time, key)
        for frame in session.frames(*span):
            scale = session.views[frame.camera].scale
            inspected_m += frame.length_m / len(session.views)
            strip_mm2 += scale.square_mm(frame.strip_px)
            defect_mm2 += scale.square_mm(frame.defect_px)
        new = session.defects(*span)
        return replace(
            stored[0].coil.as_known_at(self.time),
            inspected_m=inspected_m,
            gap_m=gap_m,
            strip_mm2=strip_mm2,
            defect_mm2=defect_mm2,
            defects=int(defects) + len(new),
            critical=int(critical) + sum(defect.critical for defect in new),
            hits=Counter(json.loads(counted))
            + Counter(k for d in new for k in hits(d, session.settings)),
        )

    def _reading_names(self) -> list[str]:
        """Hops along the index, in the order in which they were first recorded."""
        first, name = {}, ""
        query = "SELECT name, rowid FROM readings WHERE name > ? ORDER BY name, time LIMIT 1"
        while rows := self.session.query(query, name):
            name, row = rows[0]
            first[name] = row
        return sorted(first, key=first.__getitem__)

    def _reading(self, name: str) -> ShownReading | None:
        query = "SELECT * FROM readings WHERE name = ? AND time <= ? ORDER BY time DESC LIMIT 1"
        for _, value, at, quality, source in self.session.query(query, name, self.time):
            trained = self._parameters.get(name)
            settings = self.session.settings.parameter_units.get(name)
            unit = settings or (trained and trained.unit) or UNITS.get(name, "")
            outside = trained and ReadingQuality(quality).usable and trained.is_outside(value)
            age_s = None if quality == ReadingQuality.MISSING else self.time - at
            span = trained.span if trained and outside else ""
            return ShownReading(name, value, unit, ReadingQuality(quality), age_s, source, span)
        return None

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        return {p.name: p for _, model in self.session.models().values() for p in model.parameters}

    def _trend(self) -> tuple[TrendPoint, ...]:
        since, self._told_trend = self._told_trend, self.time
        moments = self.session.query(
            "SELECT time, area_percent, defect_mm2, strip_mm2, has_gap FROM moments "
            "WHERE time > ? AND time <= ?",
            since,
            self.time,
        )
        points = {
            at: TrendPoint(at, area, area_percent(defect_mm2, strip_mm2), bool(has_gap))
            for at, area, defect_mm2, strip_mm2, has_gap in moments
        }
        for name in self._names if points else ():
            for at, value in self.session.query(
                "SELECT m.time, (SELECT iif(quality IN ('good', 'manual'), value, NULL) "
                "FROM readings WHERE name = ? AND time <= m.time ORDER BY time DESC LIMIT 1) "
                "FROM moments AS m WHERE m.time > ? AND m.time <= ?",
                name,
                since,
                moments[-1][0],
            ):
                if isinstance(value, float):
                    points[at].values[name] = value
        return tuple(points.values())
