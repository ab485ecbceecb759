"""The tables of `session.sql` and `notebook.sql`, as queries see them."""

from sqlalchemy import Boolean, TableClause, column, table

from inspector.sessions.stored_forms.actions import ActionRow
from inspector.sessions.stored_forms.alarms import AlarmRow
from inspector.sessions.stored_forms.coils import CoilRow
from inspector.sessions.stored_forms.defects import CloseUpRow, DefectRow
from inspector.sessions.stored_forms.frames import FrameRow, KeptImageRow
from inspector.sessions.stored_forms.gaps import GapRow
from inspector.sessions.stored_forms.models import ModelRow
from inspector.sessions.stored_forms.moments import MomentRow
from inspector.sessions.stored_forms.notebook import NoteRow, OverrideRow, ReviewRow
from inspector.sessions.stored_forms.readings import ReadingRow
from inspector.sessions.stored_forms.regions import RegionRow

# It rises in the order of writing. SQLite adds it by itself, and another database must store it.
_ROW_NUMBER = "rowid"


def _table(name: str, *columns: str, flag: str | None = None) -> TableClause:
    return table(name, *(column(key, Boolean if key == flag else None) for key in columns))


about = _table("about", "key", "value")
actions = _table("actions", *ActionRow._fields, _ROW_NUMBER)
alarms = _table("alarms", *AlarmRow._fields, _ROW_NUMBER)
close_ups = _table("close_ups", *CloseUpRow._fields)
coils = _table("coils", *CoilRow._fields)
defects = _table("defects", *DefectRow._fields, flag="critical")
frames = _table("frames", *FrameRow._fields)
gaps = _table("gaps", *GapRow._fields, _ROW_NUMBER)
kept_images = _table("pictures", *KeptImageRow._fields)
models = _table("models", *ModelRow._fields)
moments = _table("moments", *MomentRow._fields)
readings = _table("readings", *ReadingRow._fields, _ROW_NUMBER)
regions = _table("regions", *RegionRow._fields, _ROW_NUMBER)
samples = _table("samples", "name", "coil", "segment", "v0", "v1", "v2", "v3", "v4")
segments = _table(
    "segments", "coil", "segment", "side", "time", "inspected_m", "strip_mm2", "count", "area_mm2"
)
tallies = _table("tallies", "coil", "segment", "side", "type", "severity", "count", "area_mm2")

notes = _table("notes", *NoteRow._fields, _ROW_NUMBER)
overrides = _table("overrides", *OverrideRow._fields, _ROW_NUMBER)
reviews = _table("reviews", *ReviewRow._fields, "id")
