"""Inspects a session's kept frames again, and says what differs. Its own results stay."""

from collections.abc import Iterable, Mapping

from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.joining import Joiner
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.teaching.results import Difference, Reinspection
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model


def set_thresholds(model: Model, thresholds: Mapping[str, float]) -> None:
    names = [kind.name for kind in model.card.types]
    for name, value in thresholds.items():
        if name not in names or not 0 < value < 1:
            raise InspectorError(
                f"--threshold {name}: give a number between 0 and 1, for one of {', '.join(names)}"
            )
    types = tuple(
        kind.model_copy(update={"threshold": value, "outline": min(kind.outline, value)})
        if (value := thresholds.get(kind.name, 0))
        else kind
        for kind in model.card.types
    )
    model.card = model.card.model_copy(update={"types": types})


def reinspect(
    session: Session, frames: Iterable[FrameRow], model: Model, thresholds: dict[str, float]
) -> Reinspection:
    """A defect that runs through several frames counts once."""
    set_thresholds(model, thresholds)
    old: dict[int, _Fate] = {}
    new: dict[tuple[int, int], _Fate] = {}
    joiners: dict[int, tuple[Joiner, float]] = {}
    kept = exact = 0
    for frame in frames:
        if (picture := session.kept_image(frame.id)) is None:
            continue
        kept, exact = kept + 1, exact + picture.exact
        findings = inspect_image(model, picture.image, model.card.wanted(picture.readings))
        findings = findings.within(frame.own_left, frame.own_right)
        joiner, end_m = joiners.get(frame.camera) or (Joiner(), 0.0)
        if abs(end_m - frame.run_m) > 1e-6:
            joiner.cut()
        joiners[frame.camera] = joiner, frame.run_m + frame.length_m
        before = session.regions.of_frame(frame.id)
        for defect, region in before:
            old.setdefault(defect, _Fate(frame, region)).meet(region, findings.regions)
        for region, track in zip(findings.regions, joiner.add(findings), strict=True):
            fate = new.setdefault((frame.camera, track.id), _Fate(frame, region))
            fate.meet(region, [earlier for _, earlier in before])
    if not kept:
        raise InspectorError(f"{session.name} has no whole frames to inspect again")
    differences = [fate.gained(session) for fate in new.values() if not fate.met]
    changed = [fate.changed(session) for fate in old.values() if not fate.same]
    return Reinspection(
        model.identity.label,
        thresholds,
        session.frames.count(),
        kept,
        exact,
        len(old) - len(changed),
        sorted(differences + changed, key=lambda difference: difference.frame),
    )


class _Fate:
    """What the other inspection made of one defect."""

    def __init__(self, frame: FrameRow, region: Region) -> None:
        self._frame, self._box, self._type = frame, region.box, region.type
        self.met = ""
        self.same = False

    def meet(self, region: Region, others: Iterable[Region]) -> None:
        for other in others:
            if region.overlap_px(other):
                self.met = self.met or other.type
                self.same |= other.type == region.type

    def gained(self, session: Session) -> Difference:
        return Difference(
            "gained", self._frame.id, self._position_m(session), self._box, "", self._type
        )

    def changed(self, session: Session) -> Difference:
        place = self._frame.id, self._position_m(session), self._box
        return Difference("retyped" if self.met else "lost", *place, self._type, self.met)

    def _position_m(self, session: Session) -> float:
        return self._frame.position_m + session.views[self._frame.camera].scale.metres(
            self._box.top
        )
