"""Questions about the frames that were inspected, and those whose images were kept."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, distinct, func, select

from inspector.sessions.queries.query import (
    Queries,
    Query,
    equals_if_given,
    in_period,
    in_step,
    rounded,
    select_row,
    total,
    without_index,
)
from inspector.sessions.queries.tables import frames, kept_images, regions
from inspector.sessions.stored_forms.frames import FrameRow, KeptImageRow


class FrameSummary(NamedTuple):
    """Describes a frame for an export. Its lengths are rounded to 0.1 mm."""

    time: float
    camera: int
    number: int
    coil: int
    position_m: float
    length_m: float
    strip_px: int
    defect_px: int
    defects: int
    model: int
    origin: str


class MeanEdge(NamedTuple):
    """Says where the strip's left edge lay across the line, while one camera saw one coil."""

    coil: int
    camera: int
    edge_mm: float


_frame = frames.c
_rows = select_row(FrameRow, frames)
_ALL = Query(FrameRow, _rows.order_by(_frame.id))
_COUNT = select(func.count()).select_from(frames)

_FIRST_TIME = select(func.min(_frame.time))
_LAST_TIME = select(func.max(_frame.time))
_TIME_AFTER = _FIRST_TIME.where(_frame.time > bindparam("time"))
_TIME_BEFORE = _LAST_TIME.where(_frame.time < bindparam("time"))
_LATEST = Query(
    FrameRow,
    _rows.where(in_step(_frame.time))
    .order_by(_frame.time.desc(), _frame.id.desc())
    .limit(bindparam("limit")),
)
_EARLIEST = Query(
    FrameRow,
    _rows.where(_frame.time >= bindparam("since"))
    .order_by(_frame.time, _frame.id)
    .limit(bindparam("limit")),
)
_OF_COIL_IN_STEP = Query(
    FrameRow,
    _rows.where(in_step(_frame.time), without_index(_frame.coil) == bindparam("coil_key")).order_by(
        _frame.time, _frame.id
    ),
)
_LENGTH_IN_PERIOD = select(total(_frame.length_m)).where(in_period(_frame.time))
_MODELS_IN_PERIOD = select(_frame.model).distinct().where(in_period(_frame.time))
_MODELS_OF_COIL = select(_frame.model).distinct().where(_frame.coil == bindparam("coil_key"))

_MIN_RUN = select(func.min(_frame.run_m))
_MAX_RUN = select(func.max(_frame.run_m))
_UP_TO_RUN = Query(
    FrameRow,
    _rows.where(_frame.run_m <= bindparam("run_m"))
    .order_by(_frame.run_m.desc(), _frame.id.desc())
    .limit(1),
)
_AFTER_RUN = Query(
    FrameRow,
    _rows.where(_frame.run_m > bindparam("run_m")).order_by(_frame.run_m, _frame.id).limit(1),
)
_FIRST_POSITION = (
    select(_frame.position_m)
    .where(_frame.coil == bindparam("coil_key"))
    .order_by(_frame.id)
    .limit(1)
)

_kept = kept_images.join(frames, _frame.id == kept_images.c.frame)
_kept_rows = _rows.select_from(_kept).order_by(kept_images.c.frame)
_on_coil = equals_if_given(_frame.coil, "coil_key")
_on_stretch = _on_coil & _frame.position_m.between(bindparam("from_m"), bindparam("to_m"))
_MEAN_EDGES = Query(
    MeanEdge,
    select(_frame.coil, _frame.camera, func.avg(_frame.edge_mm).label("edge_mm"))
    .where(_on_coil)
    .group_by(_frame.coil, _frame.camera)
    .order_by(_frame.coil, _frame.camera),
)
_has_id = kept_images.c.frame == bindparam("frame_id")
_KEPT = Query(FrameRow, _kept_rows.where(_on_stretch))
_KEPT_BY_ID = Query(FrameRow, _kept_rows.where(_has_id))
_KEPT_UNMARKED = Query(FrameRow, _kept_rows.where(_frame.defect_px == 0, _on_coil))
_KEPT_COUNT = select(func.count()).select_from(_kept).where(_on_stretch)
_IMAGE_ENTRY = Query(KeptImageRow, select_row(KeptImageRow, kept_images).where(_has_id))

_defect_count = select(func.count(distinct(regions.c.defect))).where(regions.c.frame == _frame.id)
_SUMMARIES = Query(
    FrameSummary,
    select(
        _frame.time,
        _frame.camera,
        _frame.number,
        _frame.coil,
        rounded(_frame.position_m, digits=4),
        rounded(_frame.length_m, digits=4),
        _frame.strip_px,
        _frame.defect_px,
        _defect_count.scalar_subquery().label("defects"),
        _frame.model,
        _frame.origin,
    ).order_by(_frame.id),
)


class FrameQueries(Queries):
    def all(self) -> list[FrameRow]:
        return _ALL.rows(self._source)

    def summaries(self) -> Iterator[FrameSummary]:
        return _SUMMARIES.stream(self._source)

    def count(self) -> int:
        return int(self._value(_COUNT))

    def first_time(self) -> float | None:
        return self._number(_FIRST_TIME)

    def last_time(self) -> float | None:
        return self._number(_LAST_TIME)

    def time_after(self, time: float) -> float | None:
        return self._number(_TIME_AFTER, time=time)

    def time_before(self, time: float) -> float | None:
        return self._number(_TIME_BEFORE, time=time)

    def latest(self, *, after: float, until: float, limit: int) -> list[FrameRow]:
        """Returns the last frames of this time, oldest first."""
        return _LATEST.rows(self._source, after=after, until=until, limit=limit)[::-1]

    def earliest(self, *, since: float, limit: int) -> list[FrameRow]:
        return _EARLIEST.rows(self._source, since=since, limit=limit)

    def of_coil(self, coil_key: int, *, after: float, until: float) -> list[FrameRow]:
        return _OF_COIL_IN_STEP.rows(self._source, coil_key=coil_key, after=after, until=until)

    def length_m(self, *, since: float, until: float) -> float:
        """Returns the length that was inspected in this time, summed over the cameras."""
        return float(self._value(_LENGTH_IN_PERIOD, since=since, until=until))

    def model_ids(self, *, since: float, until: float) -> list[int]:
        return sorted(self._values(_MODELS_IN_PERIOD, since=since, until=until))

    def model_ids_of_coil(self, coil_key: int) -> list[int]:
        return sorted(self._values(_MODELS_OF_COIL, coil_key=coil_key))

    def run_span_m(self) -> tuple[float, float]:
        """Returns where the first and the last frame start. Both are 0 if there is no frame."""
        return self._number(_MIN_RUN) or 0.0, self._number(_MAX_RUN) or 0.0

    def at_run(self, run_m: float) -> FrameRow | None:
        """Returns the frame that holds this place, or else the next one, or else the last one."""
        before = _UP_TO_RUN.first(self._source, run_m=run_m)
        if before and before.run_m + before.length_m > run_m:
            return before
        return _AFTER_RUN.first(self._source, run_m=run_m) or before

    def first_position_m(self, coil_key: int) -> float | None:
        return self._number(_FIRST_POSITION, coil_key=coil_key)

    def mean_edges(self, coil_key: int | None) -> list[MeanEdge]:
        return _MEAN_EDGES.rows(self._source, coil_key=coil_key)

    def kept(
        self, coil_key: int | None = None, *, from_m: float = -math.inf, to_m: float = math.inf
    ) -> list[FrameRow]:
        """Returns the frames whose images were kept. Retention may have removed the images."""
        return _KEPT.rows(self._source, coil_key=coil_key, from_m=from_m, to_m=to_m)

    def kept_count(self, coil_key: int, *, from_m: float, to_m: float) -> int:
        return int(self._value(_KEPT_COUNT, coil_key=coil_key, from_m=from_m, to_m=to_m))

    def kept_by_id(self, frame_id: int) -> FrameRow | None:
        return _KEPT_BY_ID.first(self._source, frame_id=frame_id)

    def kept_without_marks(self, coil_key: int | None) -> list[FrameRow]:
        return _KEPT_UNMARKED.rows(self._source, coil_key=coil_key)

    def image_entry(self, frame_id: int) -> KeptImageRow | None:
        return _IMAGE_ENTRY.first(self._source, frame_id=frame_id)
