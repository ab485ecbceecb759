"""Reads the status that the engine showed at some time of a session.

The figures come from the stored moments. Verdicts, the order of alarms and the look of readings
come from the same functions that the engine uses.
"""

from collections import Counter
from dataclasses import replace

from inspector.domain.alarms import most_urgent_first
from inspector.domain.coils import Coil
from inspector.domain.readings import UNITS, Channel
from inspector.link.messages import Activity, ShownReading, Status, TrendPoint
from inspector.link.readings import shown_reading
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.moments import MomentRow, activity_of, with_totals_of
from inspector.verdicts import judge, matching_rules

_MOMENT_S = 1.0  # The time between two stored moments.


class StatusHistory:
    def __init__(self, session: Session, start: float) -> None:
        self._session = session
        self._start = start
        self._channels = _channels(session)

    def status_at(self, time: float) -> Status:
        session = self._session
        moment = session.moments.latest(time)
        coil = self._coil_at(time, moment)
        return Status(
            activity=activity_of(moment) if moment else Activity.INSPECTING,
            time=time,
            stalled_s=0.0,
            session=session.name,
            coil=coil,
            judgement=judge(coil, session.settings, so_far=True) if coil else None,
            speed_m_per_min=moment.speed_m_per_min if moment else None,
            frames_per_s=moment.frames_per_s if moment else None,
            alarms=most_urgent_first(session.alarms.listed_at(time)),
            readings=self._readings_at(time),
        )

    def trend(self, *, after: float, until: float) -> tuple[TrendPoint, ...]:
        points = self._session.moments.trend(after=after, until=until)
        if not points:
            return ()
        by_time = {point.time: point for point in points}
        for channel in self._channels:
            numbers = self._session.readings.numbers_at_moments(
                channel.name, after=after, until=points[-1].time
            )
            for time, number in numbers.items():
                by_time[time].values[channel.name] = number
        return tuple(points)

    def _coil_at(self, time: float, moment: MomentRow | None) -> Coil | None:
        """Returns the coil with the moment's totals, plus the frames and defects since then."""
        counted_until = moment.time if moment else self._start
        coil_key = moment.coil if moment else None
        last_frames = self._session.frames.latest(after=0, until=time, limit=1)
        if last_frames:
            frame = last_frames[0]
            is_new_coil = frame.time > counted_until and frame.coil != coil_key
            if coil_key is None or is_new_coil:
                # The moment has no totals for this coil, so it is counted from zero.
                coil_key = frame.coil
                counted_until -= _MOMENT_S
                moment = None
        stored = None if coil_key is None else self._session.coils.by_key(coil_key)
        if stored is None:
            return None
        coil = with_totals_of(moment, stored.coil.as_known_at(time))
        return self._with_later_strip(coil, after=counted_until, until=time)

    def _with_later_strip(self, coil: Coil, *, after: float, until: float) -> Coil:
        session = self._session
        inspected_m = coil.inspected_m
        strip_mm2 = coil.strip_mm2
        defect_mm2 = coil.defect_mm2
        for frame in session.frames.of_coil(coil.key, after=after, until=until):
            scale = session.views[frame.camera].scale
            inspected_m += frame.length_m / len(session.views)
            strip_mm2 += scale.square_mm(frame.strip_px)
            defect_mm2 += scale.square_mm(frame.defect_px)
        defects = session.defects.new_on_coil(coil.key, after=after, until=until)
        new_hits = Counter(
            rule for defect in defects for rule in matching_rules(defect, session.settings)
        )
        return replace(
            coil,
            inspected_m=inspected_m,
            strip_mm2=strip_mm2,
            defect_mm2=defect_mm2,
            defects=coil.defects + sum(defect.counts for defect in defects),
            critical=coil.critical + sum(defect.critical for defect in defects),
            rule_counts=Counter(coil.rule_counts) + new_hits,
        )

    def _readings_at(self, time: float) -> tuple[ShownReading, ...]:
        shown = []
        for channel in self._channels:
            if last := self._session.readings.latest(channel.name, time):
                age_s = time - last.time
                shown.append(
                    shown_reading(
                        channel, last.value, last.quality, age_s=age_s, source=last.source
                    )
                )
        return tuple(shown)


def _channels(session: Session) -> list[Channel]:
    parameters = {
        parameter.name: parameter
        for use in session.models().values()
        for parameter in use.model.parameters
    }
    channels = []
    for name in session.readings.names():
        trained = parameters.get(name)
        trained_unit = trained.unit if trained else ""
        unit = session.settings.parameter_units.get(name) or trained_unit or UNITS.get(name, "")
        channels.append(Channel(name, unit, trained=trained))
    return channels
