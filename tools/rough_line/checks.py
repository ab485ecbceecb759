"""Compares what the station said and did with the truth. Each check yields its complaints."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from inspector.domain.alarms import AlarmEvent
from inspector.domain.defects import WELD_SEAM_TYPE, Defect
from inspector.sessions.csv_files import write_table
from inspector.sessions.export import COIL_COLUMNS, coil_rows
from inspector.sessions.history import coil_records, find_coil
from inspector.sessions.session import Sessions
from tools.rough_line.cameras import hole_number
from tools.rough_line.limits import Limits
from tools.rough_line.shift import POLL_S, Pulse, Shift
from tools.rough_line.station import AREA_RULE, RULE_HOLES, RULE_WINDOW_M, RULES, SHIFT_STARTS_AT
from tools.rough_line.strip import COLUMN_MM, HOLE_M, HOLE_PX, ROW_M, START_M, Hole, TrueCoil
from tools.rough_line.weld_limits import WeldLimits

_MIN_UNSEEN_ROWS = 3  # Fewer are a rounding error between two pictures.
_SHORTEST_PULSE_S = 0.25
_PULSE_TOLERANCE_M = 0.45
_PUNCH_PULSE_M = 2.0


@dataclass(frozen=True)
class Complaint:
    rule: str
    text: str


class Outcome:
    """What the station has stored, read as its users read it."""

    def __init__(self, shift: Shift) -> None:
        self.shift = shift
        self.strip = shift.strip
        self.weld_limits = WeldLimits(shift) if shift.scenario.welds else None
        self.limits = self.weld_limits or Limits(shift)
        self.seams: list[Defect] = []
        self.defects: dict[int, list[Defect]] = defaultdict(list)  # By the number of their hole.
        self.events: list[AlarmEvent] = []
        data_dir = shift.station.data_dir
        with closing(Sessions(data_dir)) as sessions:
            self.records = {record.coil.key: record for record in coil_records(sessions)}
            for session in sessions:
                self.events += [
                    e for e in session.alarms.events() if e.action in ("raised", "repeated")
                ]
                for defect in session.defects.all():
                    if defect.type == WELD_SEAM_TYPE:
                        self.seams.append(defect)
                    else:
                        self.defects[self._number_of(defect)].append(defect)
            ids = {record.coil.id for record in self.records.values()}
            self.certified = {name: find_coil(sessions, name).verdict for name in ids}
            write_table(data_dir / "coils.csv", COIL_COLUMNS, coil_rows(self.records.values()))
        with (data_dir / "coils.csv").open(encoding="utf-8-sig") as file:
            self.exported = [(row["coil"], row["verdict"]) for row in csv.DictReader(file)]

    def _number_of(self, defect: Defect) -> int:
        """Returns the number of a defect's hole.

        An opening that was found beside the model has no number, so it is traced by its place.
        """
        number = hole_number(defect.confidence)
        if abs(255 * (1 - defect.confidence) - number) < 0.01:
            return number
        holes = (*self.strip.holes, *self.strip.punches.values())
        column = defect.across_mm / COLUMN_MM - HOLE_PX / 2
        in_line = [hole for hole in holes if abs(hole.column - column) <= HOLE_PX]
        place_m = START_M + defect.run_m
        nearest = min(in_line, key=lambda hole: abs(hole.start_m - place_m), default=None)
        return nearest.number if nearest else 0

    def complaints(self) -> list[Complaint]:
        checks = {
            "bad coil released": self._bad_coils_released,
            "reject missed": self._rejects_missed,
            "good strip marked": self._good_strip_marked,
            "hole miscounted": self._holes_miscounted,
            "hole misplaced": self._holes_misplaced,
            "rule wrong": self._rules_wrong,
            "good coil held": self._good_coils_held,
            "false alarm": self._false_alarms,
            "weld wrong": self._welds_wrong,
        }
        return [Complaint(rule, text) for rule, check in checks.items() for text in check()]

    def _bad_coils_released(self) -> Iterator[str]:
        released = {name for name, verdict in self.exported if verdict == "release"}
        released |= {name for name, verdict in self.certified.items() if verdict == "release"}
        named = {record.coil.id for record in self.records.values() if record.coil.named}
        for name in released & named - {coil.id for coil in self.strip.coils}:
            yield f"{name} is released, but there is no such coil"
        for coil in self.strip.coils:
            if not (flaw := self._flaw(coil)) or self.limits.hides_behind_namesake(coil):
                continue
            if coil.id in released:
                yield f"{coil.id} is stored as released, but {flaw}"
            for time_s, judged in self.shift.observed.published:
                has_begun = self.strip.span_m(0, time_s)[1] > coil.start_m
                if has_begun and (judged.coil.id, judged.judgement.verdict) == (coil.id, "release"):
                    yield f"{coil.id} is published as released at {time_s:.1f} s, but {flaw}"

    def _flaw(self, coil: TrueCoil) -> str:
        for hole in self.strip.holes:
            if coil.start_m <= hole.start_m + HOLE_M / 2 < coil.end_m:
                return f"it has hole {hole.number}"
        first = round(coil.start_m / ROW_M)
        end = round(coil.end_m / ROW_M)
        shown_at_s = self.shift.model.shown_at_s
        if end > shown_at_s.shape[1]:
            return "its tail has not passed"
        for camera, is_unseen in enumerate(np.isnan(shown_at_s[:, first:end])):
            runs = np.convolve(is_unseen, np.ones(_MIN_UNSEEN_ROWS), "valid") == _MIN_UNSEEN_ROWS
            if runs.any():
                return f"camera {camera} never inspected {(first + runs.argmax()) * ROW_M:.2f} m"
        return ""

    def _rejects_missed(self) -> Iterator[str]:
        for hole in self.strip.holes:
            if not self.defects[hole.number] or self.limits.was_misled(hole):
                continue
            if self.weld_limits and self.weld_limits.may_pass_as_punched(hole):
                continue
            is_marked = any(
                pulse.low_m <= hole.start_m and hole.start_m + HOLE_M <= pulse.high_m
                for pulse in self.shift.observed.pulses
            )
            if not is_marked and not self._is_reported_unmarked(hole):
                yield f"hole {hole.number} is not marked, and no alarm names its coil and metre"
            elif not is_marked and self.limits.could_be_marked(hole):
                yield f"hole {hole.number} is not marked, though its place was known"

    def _is_reported_unmarked(self, hole: Hole) -> bool:
        """The alarm may give the true coil and metre, or those of the stored defect."""
        true_coil = self.strip.coil_at(hole.start_m)
        places = [(true_coil.id, hole.start_m - true_coil.start_m)]
        for defect in self.defects[hole.number]:
            if record := self.records.get(defect.coil_key):
                places.append((record.coil.id, defect.position_m))
        details = [e.alarm.detail for e in self.events if e.alarm.name == "rejects_lost"]
        return any(
            coil_id in detail and float(low) - 0.3 <= position_m <= float(high or low) + 0.3
            for coil_id, position_m in places
            for detail in details
            for low, high in re.findall(r"(\d+\.\d)(?: to (\d+\.\d))? m", detail)
        )

    def _good_strip_marked(self) -> Iterator[str]:
        reach_m = self.shift.scenario.margin_m + _PULSE_TOLERANCE_M
        for pulse in self.shift.observed.pulses:
            if self.limits.was_misled_at(pulse.started_s) or self._is_for_a_punch(pulse):
                continue
            places_m = [pulse.first_m]
            if not pulse.uncontrolled:
                places_m += np.arange(pulse.low_m, pulse.high_m, 0.1).tolist()
            shortest_m = abs(self.strip.speed(pulse.started_s)) * (_SHORTEST_PULSE_S + POLL_S)
            for place_m in places_m:
                if 0 < abs(place_m - pulse.first_m) <= shortest_m:
                    continue
                if all(abs(place_m - hole.start_m) > reach_m for hole in self.strip.holes):
                    yield f"the pulse at {pulse.started_s:.2f} s marks {place_m:.2f} m"
                    break

    def _is_for_a_punch(self, pulse: Pulse) -> bool:
        """Whether it marks a punched hole that the station had reason to doubt."""
        limits = self.weld_limits
        return limits is not None and any(
            pulse.low_m - _PUNCH_PULSE_M < punch.start_m < pulse.high_m + _PUNCH_PULSE_M
            and (limits.has_hole_near(weld_m) or not limits.is_undisturbed(weld_m))
            for weld_m, punch in self.strip.punches.items()
        )

    def _welds_wrong(self) -> Iterator[str]:
        """At an undisturbed weld, only a real hole alarms, and only a missing hole is a warning."""
        limits = self.weld_limits
        if limits is None:
            return
        welds_m = [coil.end_m for coil in self.strip.coils if limits.is_undisturbed(coil.end_m)]
        for weld_m in welds_m:
            punch = self.strip.punches.get(weld_m)
            real = [hole for hole in self.strip.holes if abs(hole.start_m - weld_m) < 2]
            holes = [*real, punch] if punch else real
            critical = sum(any(d.critical for d in self.defects[hole.number]) for hole in holes)
            if punch and not self.defects[punch.number]:
                yield f"the punched hole at {weld_m:.2f} m is not stored"
            if critical < len(real) or (critical and not real):
                yield f"{critical} holes are critical at {weld_m:.2f} m, and {len(real)} are real"
        lacking = sum(weld_m not in self.strip.punches for weld_m in welds_m)
        warnings = sum(event.alarm.name == "weld_doubted" for event in self.events)
        if warnings < lacking or len(self.seams) < len(welds_m):
            yield f"{len(self.seams)} welds are stored, and {warnings} lack their holes"

    def _holes_miscounted(self) -> Iterator[str]:
        for hole in self.strip.holes:
            count = len(self.defects[hole.number])
            if count > 1 and self.limits.can_be_recognised(hole):
                yield f"hole {hole.number} is {count} defects"
            elif count == 0 and self.limits.must_be_stored(hole):
                yield f"hole {hole.number} was inspected, but is not stored"
        holes = (*self.strip.holes, *self.strip.punches.values())
        for number in self.defects.keys() - {hole.number for hole in holes}:
            yield f"a defect has the number {number}, which no hole has"

    def _holes_misplaced(self) -> Iterator[str]:
        for hole in self.strip.holes:
            coil = self.strip.coil_at(hole.start_m)
            position_m = hole.start_m - coil.start_m
            for defect in self.defects[hole.number][:1]:
                record = self.records.get(defect.coil_key)
                name = record.coil.id if record else "no coil"
                said = f"hole {hole.number} is at {defect.position_m:.2f} m of {name}"
                truth = f"{position_m:.2f} m of {coil.id}"
                if not self.limits.coil_is_knowable(hole):
                    continue
                error_m = abs(defect.position_m - position_m)
                is_checked = self.limits.position_is_knowable(hole)
                is_off = is_checked and error_m > self.limits.position_tolerance_m(hole)
                if name != coil.id or is_off:
                    yield f"{said}, and not at {truth}"

    def _rules_wrong(self) -> Iterator[str]:
        """A cluster of holes raises each rule once, whichever cameras see it."""
        found = [hole for hole in self.strip.holes if self.defects[hole.number]]
        if not all(map(self.limits.spacing_is_knowable, found)):
            return
        if any(d.critical for p in self.strip.punches.values() for d in self.defects[p.number]):
            return
        spans_m = [
            last.start_m - first.start_m
            for first, last in zip(found, found[RULE_HOLES - 1 :], strict=False)
        ]
        min_count = min(sum(span_m < RULE_WINDOW_M - 0.4 for span_m in spans_m), 1)
        max_count = sum(span_m < RULE_WINDOW_M + 0.4 for span_m in spans_m)
        for rule in RULES:
            count = sum(event.alarm.name == rule for event in self.events)
            if rule == AREA_RULE and not all(map(self.limits.is_seen_whole, found)):
                min_count = 0
            if not min_count <= count <= max_count:
                yield f"'{rule}' is raised {count} times, and not {min_count} to {max_count}"

    def _good_coils_held(self) -> Iterator[str]:
        for coil in self.strip.coils:
            if self.limits.must_be_released(coil) and self.certified.get(coil.id) != "release":
                parts = (r for r in self.records.values() if r.coil.id == coil.id)
                reasons = [reason for part in parts for reason in part.judgement.reasons]
                yield f"{coil.id} is not released: {reasons}"

    def _false_alarms(self) -> Iterator[str]:
        first_s = min((episode.start_s for episode in self.shift.scenario.disturbances), default=99)
        true_names = ["hole", *RULES]
        if self.shift.scenario.welds and len(self.strip.punches) < len(self.strip.coils):
            true_names.append("weld_doubted")
        for event in self.events:
            time_s = event.time - SHIFT_STARTS_AT
            if time_s < first_s - 0.05 and event.alarm.name not in true_names:
                yield f"{event.alarm.title} at {time_s:.1f} s: {event.alarm.detail}"
