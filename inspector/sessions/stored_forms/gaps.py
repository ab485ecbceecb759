"""The stored form of a stretch that a camera did not inspect."""

from typing import NamedTuple

from inspector.sessions.records import Gap
from inspector.sessions.stored_forms.messages import (
    code_from_column,
)


class GapRow(NamedTuple):
    time: float
    camera: int
    coil: int
    position_m: float
    run_m: float
    length_m: float
    cause: str  # A code.


def gap_to_row(gap: Gap) -> GapRow:
    return GapRow(
        time=gap.time,
        camera=gap.camera,
        coil=gap.coil_key,
        position_m=gap.position_m,
        run_m=gap.run_m,
        length_m=gap.length_m,
        cause=gap.cause.value,
    )


def gap_from_row(row: GapRow) -> Gap:
    return Gap(
        time=row.time,
        camera=row.camera,
        coil_key=row.coil,
        position_m=row.position_m,
        run_m=row.run_m,
        length_m=row.length_m,
        cause=code_from_column(row.cause),
    )
