"""Writes made-up sessions quickly, from the simulated line's rates, with no pictures inspected."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.findings import Findings, Region
from inspector.domain.frames import Stretch
from inspector.domain.models import ModelIdentity
from inspector.domain.pixels import Box
from inspector.domain.readings import Reading, ReadingQuality
from inspector.link.messages import Activity
from inspector.sessions import records
from inspector.sessions.writer import SessionWriter
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from inspector.simulation.process import PARAMETERS
from inspector.verdicts import judge

MODEL = ModelIdentity("made-up", "0" * 64, TYPE_NAMES, PARAMETERS, simulated=True)
_MASK = np.ones((24, 24), bool)
_STRIP_MM = 750.0


@dataclass(frozen=True)
class History:
    """`factor` multiplies the defect rate of the coil with this number, and `unseen` its places."""

    station: Station
    line: SimulatedLine
    coil_m: float
    frame_m: float = 20.0
    m_per_s: float = 5.0
    started_at: float = 1_800_000_000.0
    factor: Callable[[int], float] = lambda _: 1.0
    unseen: Callable[[int, float], bool] = lambda *_: False
    product: Callable[[int], str] = lambda _: ""

    def write(self, sessions: int, coils_each: int) -> None:
        ids = count(1)
        for first in range(0, sessions * coils_each, coils_each):
            time = self.started_at + first * self.coil_m / self.m_per_s
            start = records.NewSession(f"made-{first:07d}", time, MODEL, "CPUExecutionProvider")
            with closing(SessionWriter(self.station, start)) as writer:
                for number in range(first, first + coils_each):
                    writer.write(list(self._coil(number, ids)), None, pictures=False)

    def _coil(self, number: int, ids: Iterator[int]) -> Iterator[records.Record]:
        rng, run_m = np.random.default_rng(number), number * self.coil_m
        time = self.started_at + run_m / self.m_per_s
        coil = Coil(
            f"C{number}", key=round(1000 * time), start_run_m=run_m, started_at=time, named=True
        )
        if self.product(number):
            coil = replace(coil, products_m={self.product(number): self.coil_m})
        step_m, slot, strip_mm2 = (
            self.station.quality.subgroup_m / 5,
            -1,
            1000 * self.frame_m * _STRIP_MM,
        )
        for index in range(round(self.coil_m / self.frame_m)):
            at = Stretch(coil.id, index * self.frame_m, run_m + index * self.frame_m, self.frame_m)
            time, place = (
                self.started_at + at.run_m / self.m_per_s,
                int(at.run_m / self.line.frame_m) + 1,
            )
            if self.unseen(number, at.position_m):
                yield records.Gap(
                    time, 0, coil.key, at.position_m, at.run_m, at.length_m, "Camera lost"
                )
                coil = replace(coil, gap_m=coil.gap_m + self.frame_m)
                continue
            if (now := int(at.position_m // step_m)) != slot:
                slot, rates = now, self.line.flaws_per_100_m(place) * self.factor(number)
                values = {
                    k: v for k, v in self.line.readings(place).items() if isinstance(v, float)
                }
                yield records.ReadingsSample(coil.key, *divmod(slot, 5), values)
            kinds = np.repeat(TYPE_NAMES, rng.poisson(rates * self.frame_m / 100)).tolist()
            defects = [_defect(next(ids), kind, coil, at, rng) for kind in kinds]
            regions = tuple(
                Region(d.type, d.severity, 0.9, Box(8, 8, 32, 32), _MASK, 576) for d in defects
            )
            findings = Findings(
                (round(2000 * self.frame_m), 1600), round(4 * strip_mm2), (50, 1550), regions
            )
            marked = tuple(defect.id for defect in defects)
            yield records.FrameRecord(time, 0, index, coil.key, at, findings, marked, 25, "", MODEL)
            yield from (records.DefectRecord(time, defect) for defect in defects)
            coil = replace(
                coil,
                inspected_m=coil.inspected_m + self.frame_m,
                strip_mm2=coil.strip_mm2 + strip_mm2,
                defect_mm2=coil.defect_mm2 + 144 * len(defects),
                defects=coil.defects + len(defects),
                critical=coil.critical + sum(defect.critical for defect in defects),
            )
            if int(time) != int(time - self.frame_m / self.m_per_s):
                yield records.StatusSample(
                    time, Activity.INSPECTING, coil, 0.1, False, 60 * self.m_per_s, None
                )
                yield from (
                    Reading(name, value, time, ReadingQuality.GOOD)
                    for name, value in values.items()
                )
        coil = replace(coil, ended_at=time)
        yield records.CoilResult(coil, judge(coil, self.station))


def _defect(number: int, kind: str, coil: Coil, at: Stretch, rng: np.random.Generator) -> Defect:
    along, across, grade, sureness = rng.random(4).tolist()
    place = (
        at.position_m + along * at.length_m,
        at.run_m + along * at.length_m,
        across * _STRIP_MM,
    )
    severity = 1 + (grade > 0.6) + (grade > 0.9)
    return Defect(
        number,
        kind,
        severity,
        sureness,
        kind == "hole",
        coil.key,
        "top",
        *place,
        12,
        12,
        144,
        _STRIP_MM,
    )
