"""Joins what neighbouring cameras saw, so that a mark across their seam is one defect."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.defects import SHORT_DEFECT_M, Defect, merged

_SLACK_M = 0.01  # How well two cameras are taken to be in register along the strip.
_KEPT_M = 0.1
_MAX_OPEN = 20_000  # If one camera falls far behind, the oldest are joined no further.
_MAX_CONTACTS = 500


class Contact(NamedTuple):
    """Where a camera's part of a defect touches a seam, from its left or from its right."""

    seam: int
    from_left: bool
    start_m: float
    end_m: float


class DefectChange(NamedTuple):
    """A defect as it is now, and the one or several that it was until now."""

    defect: Defect
    before: tuple[Defect, ...]

    @property
    def absorbed(self) -> tuple[int, ...]:
        return tuple(earlier.id for earlier in self.before if earlier.id != self.defect.id)


@dataclass(eq=False)
class _Whole:
    defect: Defect
    parts: dict[int, Defect]


class Seams:
    """The open defects of one side of the strip. Each camera's parts have ids of their own."""

    def __init__(self, critical_slack_m: float = _SLACK_M) -> None:
        """Two critical parts are one defect even if they lie `critical_slack_m` apart."""
        self._critical_slack_m = max(critical_slack_m, _SLACK_M)
        self._wholes: dict[int, _Whole] = {}  # By part.
        self._contacts: dict[tuple[int, bool], deque[tuple[Contact, int]]] = defaultdict(
            lambda: deque(maxlen=_MAX_CONTACTS)
        )

    def update(
        self, part: Defect, absorbed: list[int], contacts: Iterable[Contact]
    ) -> DefectChange:
        """`absorbed` are this camera's earlier parts that have turned out to be in this one."""
        met = [part.id, *absorbed]
        for contact in contacts:
            met += self._facing(contact, part)
            self._contacts[contact.seam, contact.from_left].append((contact, part.id))
        earlier = list(dict.fromkeys(self._wholes[i] for i in met if i in self._wholes))
        parts = {i: p for whole in earlier for i, p in whole.parts.items() if i not in absorbed}
        parts[part.id] = part
        oldest = min([part.id, *(whole.defect.id for whole in earlier)])
        alone = len(parts) == 1 and oldest == part.id
        now = _Whole(part if alone else merged(parts.values(), oldest), parts)
        self._wholes.update(dict.fromkeys([*parts, *absorbed], now))
        return DefectChange(now.defect, tuple(whole.defect for whole in earlier))

    def pass_by(self, run_m: float) -> None:
        """Forgets the defects that every camera has passed, now that all are booked this far."""
        limit_m = run_m - self._critical_slack_m - _KEPT_M
        wholes = [(i, w) for i, w in self._wholes.items() if w.defect.end_run_m >= limit_m]
        self._wholes = dict(wholes[-_MAX_OPEN:])
        for contacts in self._contacts.values():
            while contacts and contacts[0][0].end_m < limit_m:
                contacts.popleft()

    def cut(self) -> None:
        self._wholes.clear()

    def _facing(self, contact: Contact, part: Defect) -> list[int]:
        facing = []
        for other, part_id in self._contacts[contact.seam, not contact.from_left]:
            if (whole := self._wholes.get(part_id)) is None:
                continue
            are_critical = whole.defect.critical and part.critical
            slack_m = self._critical_slack_m if are_critical else _SLACK_M
            apart_m = max(other.start_m, contact.start_m) - min(other.end_m, contact.end_m)
            is_short = max(whole.defect.length_mm, part.length_mm) <= 1000 * SHORT_DEFECT_M
            may_join = whole.defect.coil_key == part.coil_key or (are_critical and is_short)
            if apart_m < slack_m and may_join:
                facing.append(part_id)
        return facing
