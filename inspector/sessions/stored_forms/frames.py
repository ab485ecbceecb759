"""The stored form of an inspected frame, and of the entry that says where its image is kept."""

from typing import NamedTuple

from inspector.sessions.records import FrameRecord


class FrameRow(NamedTuple):
    id: int
    time: float
    camera: int
    number: int
    coil: int
    position_m: float
    run_m: float
    length_m: float
    rows: int
    columns: int
    edge_mm: float
    strip_px: int
    defect_px: int
    model: int
    origin: str
    own_left: int
    own_right: int


class KeptImageRow(NamedTuple):
    frame: int
    pack: int
    start: int
    size: int
    exact: int  # It is 1 if the image has the very pixels that were inspected.
    readings: str  # A JSON object with the values that the model was given, by name.


def frame_to_row(frame: FrameRecord, *, frame_id: int, model_id: int) -> FrameRow:
    findings = frame.findings
    rows, columns = findings.shape
    own_left, own_right = findings.own_columns or (0, columns)
    return FrameRow(
        id=frame_id,
        time=frame.time,
        camera=frame.camera,
        number=frame.number,
        coil=frame.coil_key,
        position_m=frame.stretch.position_m,
        run_m=frame.stretch.run_m,
        length_m=frame.stretch.length_m,
        rows=rows,
        columns=columns,
        edge_mm=frame.edge_mm,
        strip_px=findings.strip_px,
        defect_px=findings.defect_px,
        model=model_id,
        origin=frame.origin,
        own_left=own_left,
        own_right=own_right,
    )
