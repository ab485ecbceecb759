"""Reads sessions, whether they have ended or are still being written."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, overload

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.sessions.database import SESSION_FORMATS
from inspector.sessions.errors import DamagedError
from inspector.sessions.file_source import FileSource
from inspector.sessions.folders import PINNED, RECORDS, session_folders
from inspector.sessions.packs import PackPlace, decode_stored_image, read_packed
from inspector.sessions.queries.about import AboutQueries, ModelUse
from inspector.sessions.queries.actions import ActionQueries
from inspector.sessions.queries.alarms import AlarmQueries
from inspector.sessions.queries.coils import CoilQueries
from inspector.sessions.queries.defects import DefectQueries
from inspector.sessions.queries.frames import FrameQueries
from inspector.sessions.queries.gaps import GapQueries
from inspector.sessions.queries.moments import MomentQueries
from inspector.sessions.queries.readings import ReadingQueries
from inspector.sessions.queries.regions import RegionQueries
from inspector.sessions.queries.segments import SegmentQueries
from inspector.sessions.stored_forms.json_text import from_json


class KeptImage(NamedTuple):
    image: Pixels
    exact: bool  # It has the very pixels that were inspected.
    readings: Readings  # The model was given these.


class _Ending(NamedTuple):
    """Holds what no longer changes once a session has ended, so that it needs no open file."""

    how: str
    last_time: float
    models: dict[int, ModelUse]


class Session:
    """One stored session. Its attributes, such as `defects`, offer the questions on each subject.

    Its file is opened on demand, so any number of sessions can exist. Any thread may use it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        source = FileSource(folder / RECORDS, SESSION_FORMATS)
        self._source = source
        self._about = AboutQueries(source)
        self.actions = ActionQueries(source)
        self.alarms = AlarmQueries(source)
        self.coils = CoilQueries(source)
        self.defects = DefectQueries(source)
        self.frames = FrameQueries(source)
        self.gaps = GapQueries(source)
        self.moments = MomentQueries(source)
        self.readings = ReadingQueries(source)
        self.regions = RegionQueries(source)
        self.segments = SegmentQueries(source)
        self._ending: _Ending | None = None
        try:
            about = self._about.facts()
            self.name = about.name
            self.started_at = about.started_at
            self.utc_offset_s = about.utc_offset_s
            self.provider = about.provider
            self.settings = about.settings
            self.views = about.settings.views
            self._read_ending()
        except InspectorError as error:
            self.close()
            if str(folder) in str(error):
                raise
            raise DamagedError(f"{folder}: is damaged, or from a later version: {error}") from error

    def close(self) -> None:
        self._source.close()

    @property
    def ended(self) -> str | None:
        """Says how it ended: `stopped`, `interrupted` or `copied`.

        It is None while the session is written, and after a crash until the next start.
        """
        ending = self._read_ending()
        return ending.how if ending else None

    @property
    def last_time(self) -> float:
        ending = self._read_ending()
        return ending.last_time if ending else self._read_last_time()

    def models(self) -> dict[int, ModelUse]:
        """Returns the models that were used, oldest first, by the id that frames refer to."""
        ending = self._read_ending()
        return ending.models if ending else self._about.models()

    def station_keys(self) -> str:
        """Returns every key of the station file as JSON, as the recording version wrote them."""
        return self._about.station_keys()

    def kept_image(self, frame_id: int) -> KeptImage | None:
        """Returns a frame's image, or None if it was not kept or has been removed."""
        entry = self.frames.image_entry(frame_id)
        if entry is None:
            return None
        place = PackPlace(pack=entry.pack, start=entry.start, size=entry.size)
        image = decode_stored_image(read_packed(self.folder, place))
        if image is None:
            return None
        readings = from_json(entry.readings, dict[str, float | str])
        return KeptImage(image, bool(entry.exact), readings)

    @property
    def size_bytes(self) -> int:
        return sum(entry.stat().st_size for entry in os.scandir(self.folder))

    @property
    def pinned(self) -> bool:
        return (self.folder / PINNED).exists()

    def set_pinned(self, pinned: bool) -> None:
        if pinned:
            (self.folder / PINNED).touch()
        else:
            (self.folder / PINNED).unlink(missing_ok=True)

    def _read_ending(self) -> _Ending | None:
        if self._ending is None and (how := self._about.ended()):
            self._ending = _Ending(how, self._read_last_time(), self._about.models())
        return self._ending

    def _read_last_time(self) -> float:
        times = (self.started_at, self.moments.last_time(), self.frames.last_time())
        return float(max(time for time in times if time is not None))


class Sessions(Sequence[Session]):
    """The readable sessions at a place, oldest first. `faults` says why any other is not."""

    def __init__(self, place: Path) -> None:
        self.place = place
        self.faults: list[str] = []
        self._by_folder: dict[Path, Session] = {}
        self._sessions: list[Session] = []
        self.refresh()

    @classmethod
    def required(cls, place: Path) -> "Sessions":
        """Returns the sessions, or raises an error if none is readable."""
        sessions = cls(place)
        if not sessions:
            raise InspectorError("\n".join(sessions.faults) or f"{place}: holds no session")
        return sessions

    def refresh(self) -> None:
        """Adds new sessions, and forgets those that have been removed."""
        folders = session_folders(self.place)
        self.faults = []
        for removed in self._by_folder.keys() - folders:
            self._by_folder.pop(removed).close()
        for folder in folders:
            if folder in self._by_folder:
                continue
            try:
                self._by_folder[folder] = Session(folder)
            except InspectorError as error:
                self.faults.append(str(error))
        self._sessions = sorted(self._by_folder.values(), key=lambda session: session.started_at)

    def close(self) -> None:
        for session in self._by_folder.values():
            session.close()
        self._by_folder = {}
        self._sessions = []

    @overload
    def __getitem__(self, index: int) -> Session: ...

    @overload
    def __getitem__(self, index: slice) -> list[Session]: ...

    def __getitem__(self, index: int | slice) -> Session | list[Session]:
        return self._sessions[index]

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions)

    def __len__(self) -> int:
        return len(self._sessions)
