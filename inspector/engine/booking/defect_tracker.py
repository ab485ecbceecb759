"""Turns each camera's findings into the defects on one side of the strip."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from inspector.domain.coils import Coil
from inspector.domain.defects import SHORT_DEFECT_M, Defect
from inspector.domain.findings import Findings
from inspector.domain.frames import Stretch, View
from inspector.domain.joining import Joiner, Track
from inspector.domain.pixels import Pixels
from inspector.domain.seams import Contact, DefectChange, Seams
from inspector.engine.booking.close_ups import RecentFrames
from inspector.link.messages import CloseUp, Mark
from inspector.link.previews import mark_of

_SEAM_PX = 4


@dataclass(eq=False)
class _Camera:
    view: View
    joiner: Joiner
    recent: RecentFrames = field(default_factory=RecentFrames)
    right_mm: float | None = None  # Known from its first image on.
    strip_mm: tuple[float, float] | None = None
    coil_key: int = 0


class DefectTracker:
    """Where two cameras overlap, each is responsible for its own half. It is not thread-safe."""

    def __init__(
        self,
        views: dict[int, View],
        critical_types: Collection[str],
        ids: Iterator[int],
        coil_at: Callable[[float], Coil],
        alignment_m: float,
    ) -> None:
        """`alignment_m` is how far two cameras may differ about a place along the strip."""
        self._critical_types = critical_types
        self._ids = ids
        self._coil_at = coil_at
        self._order = sorted(views, key=lambda index: views[index].left_mm)
        self._cameras = [_Camera(views[i], Joiner(critical_types, ids)) for i in self._order]
        self.seams = Seams(alignment_m)

    @property
    def edges_mm(self) -> tuple[float, float]:
        """Where the strip's left and right edges lie across the line."""
        seen = [camera.strip_mm for camera in self._cameras if camera.strip_mm]
        return (seen[0][0], seen[-1][1]) if seen else (0.0, 0.0)

    @property
    def view_mm(self) -> tuple[float, float] | None:
        """All that its cameras look at, across the line. None until each has given an image."""
        rights_mm = [camera.right_mm for camera in self._cameras]
        return None if None in rights_mm else (self._cameras[0].view.left_mm, rights_mm[-1] or 0.0)

    def continues_defect(self, index: int) -> bool:
        """Whether this camera's last frame ended in a critical defect."""
        return self._cameras[self._order.index(index)].joiner.has_open_critical

    def unseen_band_mm(self, index: int) -> float:
        """Returns the width that lies unseen between this camera and the next."""
        place = self._order.index(index)
        right_mm = self._cameras[place].right_mm
        if right_mm is None or place + 1 == len(self._cameras):
            return 0.0
        return self._cameras[place].view.unseen_band_mm(right_mm, self._cameras[place + 1].view)

    def own_part(self, index: int, findings: Findings) -> Findings:
        """Notes where a camera sees the strip, and returns the findings in its own columns."""
        place = self._order.index(index)
        camera = self._cameras[place]
        left_mm = camera.view.left_mm
        across = camera.view.scale.across
        camera.right_mm = left_mm + findings.shape[1] * across
        first, last = (left_mm + column * across for column in findings.strip_columns)
        camera.strip_mm = (first, last) if findings.strip_px else None
        return findings.within(*self._own_columns(place, findings.shape[1]))

    def is_beside_the_strip(self, index: int) -> bool:
        """Whether the strip is too narrow to reach this camera, since another sees its edge."""
        place = self._order.index(index)
        for other, camera in enumerate(self._cameras):
            if camera.strip_mm and other != place:
                left_mm, right_mm = camera.strip_mm
                seam_mm = _SEAM_PX * camera.view.scale.across
                sees_left_edge = left_mm > camera.view.left_mm + seam_mm
                sees_right_edge = right_mm < (camera.right_mm or 0) - seam_mm
                if sees_right_edge if other < place else sees_left_edge:
                    return True
        return False

    def cut(self, index: int) -> None:
        """Ends this camera's defects, because its next frame does not go on from its last."""
        camera = self._cameras[self._order.index(index)]
        camera.joiner.cut()
        camera.recent.cut()

    def add(
        self, index: int, image: Pixels, findings: Findings, coil: Coil, stretch: Stretch
    ) -> tuple[list[Mark], list[tuple[DefectChange, CloseUp]]]:
        """Takes a frame. Returns each region's mark, and each defect that the frame adds to."""
        place = self._order.index(index)
        camera = self._cameras[place]
        if camera.coil_key != coil.key:
            camera.coil_key = coil.key
            camera.joiner.cut_long(round(SHORT_DEFECT_M / camera.view.scale.metres(1)))
        top = camera.joiner.rows
        tracks = camera.joiner.add(findings)
        camera.recent.add(top, image, findings.regions, tracks)
        contacts = self._contacts(place, findings, tracks, stretch)
        changes = []
        defects: dict[Track, Defect] = {}
        for track in dict.fromkeys(tracks):
            run_m = stretch.run_m + camera.view.scale.metres(track.box.top - top)
            part = self._part(camera.view, track, run_m, None if track.critical else coil)
            change = self.seams.update(part, track.absorbed, contacts.get(track, ()))
            defects[track] = change.defect
            changes.append((change, _close_up(change, camera.recent, track)))
        marks = []
        for region, track in zip(findings.regions, tracks, strict=True):
            defect = defects[track]
            marks.append(mark_of(region, defect.id, defect.type, defect.severity))
        return marks, changes

    def add_alone(
        self, index: int, image: Pixels, findings: Findings, start_m: float
    ) -> list[tuple[DefectChange, CloseUp]]:
        """Returns the defects of an image that is not booked as a frame. It starts at this run."""
        place = self._order.index(index)
        view = self._cameras[place].view
        tracks = Joiner(self._critical_types, self._ids).add(findings)
        recent = RecentFrames()
        recent.add(0, image, findings.regions, tracks)
        contacts = self._contacts(place, findings, tracks, Stretch("", 0.0, start_m, 0.0))
        changes = []
        for track in tracks:
            part = self._part(view, track, start_m + view.scale.metres(track.box.top), None)
            change = self.seams.update(part, [], contacts.get(track, ()))
            changes.append((change, _close_up(change, recent, track)))
        return changes

    def _own_columns(self, place: int, columns: int) -> tuple[int, int]:
        view = self._cameras[place].view
        seams = (self._seam_mm(place - 1), self._seam_mm(place))
        left, right = (
            min(max((mm - view.left_mm) / view.scale.across, 0), columns) for mm in seams
        )
        return round(left), round(right)

    def _seam_mm(self, place: int) -> float:
        """Returns where this camera's part ends and the next one's begins."""
        if not 0 <= place < len(self._cameras) - 1:
            return math.copysign(math.inf, place)
        next_mm = self._cameras[place + 1].view.left_mm
        # Until a camera has given an image, it is taken to be as wide as its neighbour.
        camera, following = self._cameras[place : place + 2]
        width_mm = (following.right_mm or next_mm) - next_mm
        return (next_mm + (camera.right_mm or max(camera.view.left_mm + width_mm, next_mm))) / 2

    def _contacts(
        self, place: int, findings: Findings, tracks: list[Track], stretch: Stretch
    ) -> dict[Track, list[Contact]]:
        found: dict[Track, list[Contact]] = {}
        if len(self._cameras) == 1:
            return found
        left, right = self._own_columns(place, findings.shape[1])
        scale = self._cameras[place].view.scale
        borders = (
            (place - 1, False, left, left + _SEAM_PX),
            (place, True, right - _SEAM_PX, right),
        )
        for region, track in zip(findings.regions, tracks, strict=True):
            for seam, from_left, first, last in borders:
                if touch := region.within(first, last):
                    span = (
                        stretch.run_m + scale.metres(r) for r in (touch.box.top, touch.box.bottom)
                    )
                    found.setdefault(track, []).append(Contact(seam, from_left, *span))
        return found

    def _part(self, view: View, track: Track, run_m: float, coil: Coil | None) -> Defect:
        """Makes one camera's part of a defect. With no `coil`, it goes to the coil at its start."""
        coil = coil or self._coil_at(run_m)
        scale = view.scale
        box = track.box
        left_mm, right_mm = self.edges_mm
        return Defect(
            id=track.id,
            type=track.type,
            severity=track.severity,
            confidence=track.confidence,
            critical=track.critical,
            coil_key=coil.key,
            side=view.side,
            position_m=max(round(run_m - coil.start_run_m, 6), 0.0),
            run_m=run_m,
            across_mm=view.left_mm + (box.left + box.right) / 2 * scale.across - left_mm,
            length_mm=box.height * scale.along,
            width_mm=box.width * scale.across,
            area_mm2=scale.square_mm(track.area_px),
            strip_mm=right_mm - left_mm,
            at_edge=track.at_edge,
        )


def _close_up(change: DefectChange, recent: RecentFrames, track: Track) -> CloseUp:
    defect = change.defect
    preview, outlines = recent.close_up(track)
    mark = Mark(defect.id, defect.type, defect.severity, outlines)
    return CloseUp(defect, preview, mark, change.absorbed)
