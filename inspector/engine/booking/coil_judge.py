"""Gives each coil its verdict when it ends, and again if it is held afterwards."""

import logging

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.engine.booking.results import CoilEvents
from inspector.engine.clock import Clock
from inspector.engine.tracking.coils.tracker import CoilUpdates
from inspector.sessions.records import CoilResult, DefectRecord
from inspector.verdicts import judge

log = logging.getLogger(__name__)


class CoilJudge:
    """Owns the result of the last finished coil. It is not thread-safe."""

    def __init__(self, station: Station, clock: Clock) -> None:
        self._station = station
        self._clock = clock
        self.last_result: CoilResult | None = None

    def apply(self, updates: CoilUpdates) -> CoilEvents:
        now = self._clock.time()
        results = [self._finish(coil) for coil in updates.finished]
        results += [self._amend(coil) for coil in updates.amended]
        return CoilEvents(
            moves=tuple(updates.moves),
            moved_defects=tuple(DefectRecord(now, defect) for defect in updates.moved_defects),
            results=tuple(results),
            id_warnings=tuple(updates.warnings),
        )

    def result_of(self, coil: Coil) -> CoilResult:
        return CoilResult(coil, judge(coil, self._station))

    def _finish(self, coil: Coil) -> CoilResult:
        result = self.result_of(coil)
        self.last_result = result
        summary = ". ".join([result.judgement.verdict, *result.judgement.reasons])
        log.info("Coil %s, %.1f m: %s", coil.id, coil.length_m, summary)
        return result

    def _amend(self, coil: Coil) -> CoilResult:
        result = self.result_of(coil)
        if self.last_result and self.last_result.coil.key == coil.key:
            self.last_result = result
        log.info("Coil %s is now held: %s", coil.id, ". ".join(result.judgement.reasons))
        return result
