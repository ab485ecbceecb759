"""Writes made-up sessions quickly, from the simulated line's rates, without inspecting images."""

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
from inspector.domain.messages.codes import Code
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
_DEFECT_MM = 12
_DEFECT_MM2 = _DEFECT_MM**2
_PX_PER_MM = 2


@dataclass(frozen=True)
class History:
    """Writes coils one after another. Each function below is given a coil's number.

    `factor` multiplies the coil's defect rate. `unseen` says whether a position on it is a gap.
    """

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
                    writer.write(list(self._coil(number, ids)), None, with_images=False)

    def _coil(self, number: int, ids: Iterator[int]) -> Iterator[records.Record]:
        rng = np.random.default_rng(number)
        coil = self._new_coil(number)
        sample_step_m = self.station.quality.subgroup_m / records.SAMPLES_PER_SEGMENT
        last_sample = -1
        for index in range(round(self.coil_m / self.frame_m)):
            position_m = index * self.frame_m
            at = Stretch(coil.id, position_m, coil.start_run_m + position_m, self.frame_m)
            time = self.started_at + at.run_m / self.m_per_s
            if self.unseen(number, position_m):
                yield records.Gap(
                    time, 0, coil.key, position_m, at.run_m, at.length_m, Code.CAMERA_LOST
                )
                coil = replace(coil, gap_m=coil.gap_m + self.frame_m)
                continue
            sample = int(position_m // sample_step_m)
            if sample != last_sample:
                last_sample = sample
                line_frame = int(at.run_m / self.line.frame_m) + 1
                rates = self.line.flaws_per_100_m(line_frame) * self.factor(number)
                readings = self.line.readings(line_frame)
                values = {name: v for name, v in readings.items() if isinstance(v, float)}
                segment, slot = divmod(sample, records.SAMPLES_PER_SEGMENT)
                yield records.ReadingsSample(coil.key, segment, slot, values)
            types = np.repeat(TYPE_NAMES, rng.poisson(rates * self.frame_m / 100)).tolist()
            defects = [_defect(next(ids), type_name, coil, at, rng) for type_name in types]
            yield _frame(time, index, coil, at, defects)
            yield from (records.DefectRecord(time, defect) for defect in defects)
            coil = _with_frame(coil, at, defects)
            is_new_second = int(time) != int(time - self.frame_m / self.m_per_s)
            if is_new_second:
                yield self._status(time, coil)
                for name, value in values.items():
                    yield Reading(name, value, time, ReadingQuality.GOOD)
        coil = replace(coil, ended_at=time)
        yield records.CoilResult(coil, judge(coil, self.station))

    def _new_coil(self, number: int) -> Coil:
        run_m = number * self.coil_m
        time = self.started_at + run_m / self.m_per_s
        product = self.product(number)
        return Coil(
            f"C{number}",
            key=round(1000 * time),
            start_run_m=run_m,
            started_at=time,
            named=True,
            products_m={product: self.coil_m} if product else {},
        )

    def _status(self, time: float, coil: Coil) -> records.StatusSample:
        return records.StatusSample(
            time=time,
            activity=Activity.INSPECTING,
            coil=coil,
            area_percent=0.1,
            has_gap=False,
            speed_m_per_min=60 * self.m_per_s,
            frames_per_s=None,
        )


def _strip_mm2(at: Stretch) -> float:
    return 1000 * at.length_m * _STRIP_MM


def _with_frame(coil: Coil, at: Stretch, defects: list[Defect]) -> Coil:
    return replace(
        coil,
        inspected_m=coil.inspected_m + at.length_m,
        strip_mm2=coil.strip_mm2 + _strip_mm2(at),
        defect_mm2=coil.defect_mm2 + _DEFECT_MM2 * len(defects),
        defects=coil.defects + len(defects),
        critical=coil.critical + sum(defect.critical for defect in defects),
    )


def _frame(
    time: float, number: int, coil: Coil, at: Stretch, defects: list[Defect]
) -> records.FrameRecord:
    box = Box.sized(8, 8, *_MASK.shape)
    regions = tuple(Region(d.type, d.severity, 0.9, box, _MASK, _MASK.size) for d in defects)
    shape = (round(1000 * _PX_PER_MM * at.length_m), 1600)
    strip_px = round(_PX_PER_MM**2 * _strip_mm2(at))
    return records.FrameRecord(
        time=time,
        camera=0,
        number=number,
        coil_key=coil.key,
        stretch=at,
        findings=Findings(shape, strip_px, (50, 1550), regions),
        defect_ids=tuple(defect.id for defect in defects),
        edge_mm=25,
        origin="",
        model=MODEL,
    )


def _defect(
    defect_id: int, type_name: str, coil: Coil, at: Stretch, rng: np.random.Generator
) -> Defect:
    along, across, badness, confidence = rng.random(4).tolist()
    return Defect(
        id=defect_id,
        type=type_name,
        severity=1 + (badness > 0.6) + (badness > 0.9),
        confidence=confidence,
        critical=type_name == "hole",
        coil_key=coil.key,
        side="top",
        position_m=at.position_m + along * at.length_m,
        run_m=at.run_m + along * at.length_m,
        across_mm=across * _STRIP_MM,
        length_mm=_DEFECT_MM,
        width_mm=_DEFECT_MM,
        area_mm2=_DEFECT_MM2,
        strip_mm=_STRIP_MM,
    )
