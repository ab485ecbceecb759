"""Inspects a session's kept frames again, and says what differs. It changes no record."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.joining import Joiner
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.teaching.results import Change, Difference, Reinspection
from inspector.vision.following import SceneFollower
from inspector.vision.ignored_lanes import without_lanes
from inspector.vision.inspection import inspect_scene
from inspector.vision.model import Model

_TINY_M = 1e-6


def set_thresholds(model: Model, thresholds: Mapping[str, float]) -> None:
    names = [kind.name for kind in model.card.types]
    for name, value in thresholds.items():
        if name not in names or not 0 < value < 1:
            raise InspectorError(
                f"--threshold {name}: give a number between 0 and 1, for one of {', '.join(names)}"
            )
    types = []
    for kind in model.card.types:
        changes = {}
        if kind.name in thresholds:
            threshold = thresholds[kind.name]
            # The given threshold alone decides, or lowering it might show nothing new.
            outline = min(kind.outline, threshold)
            changes = {"threshold": threshold, "outline": outline, "min_evidence": 0.0}
        types.append(kind.model_copy(update=changes))
    model.card = model.card.model_copy(update={"types": tuple(types)})


def reinspect(
    session: Session, frames: Iterable[FrameRow], model: Model, thresholds: dict[str, float]
) -> Reinspection:
    """Compares the model's marks with the stored ones. A defect in several frames counts once."""
    set_thresholds(model, thresholds)
    old: dict[int, _Match] = {}  # By defect id.
    new: dict[tuple[int, int], _Match] = {}  # By camera and track id.
    joiners: dict[int, Joiner] = defaultdict(Joiner)  # By camera.
    followers = [SceneFollower(backlit=view.backlit, is_played=True) for view in session.views]
    critical_types = session.settings.critical_types
    ends_m: dict[int, float] = defaultdict(float)
    kept_count = 0
    exact_count = 0
    for frame in frames:
        kept = session.kept_image(frame.id)
        if kept is None:
            continue
        kept_count += 1
        exact_count += kept.exact
        adjoins = abs(ends_m[frame.camera] - frame.run_m) <= _TINY_M
        scene = followers[frame.camera].read(kept.image, adjoins=adjoins)
        readings = model.card.wanted(kept.readings)
        findings = inspect_scene(model, scene, readings, critical_types=critical_types)
        if lanes := session.views[frame.camera].ignored_columns:
            findings = without_lanes(findings, lanes, critical_types)
        findings = findings.within(frame.own_left, frame.own_right)
        joiner = joiners[frame.camera]
        if not adjoins:
            joiner.cut()
        ends_m[frame.camera] = frame.run_m + frame.length_m
        stored = session.regions.of_frame(frame.id)
        for defect_id, region in stored:
            match = old.setdefault(defect_id, _Match(session, frame, region))
            match.compare(region, findings.regions)
        for region, track in zip(findings.regions, joiner.add(findings), strict=True):
            match = new.setdefault((frame.camera, track.id), _Match(session, frame, region))
            match.compare(region, [part.region for part in stored])
    if kept_count == 0:
        raise InspectorError(f"{session.name} has no whole frames to inspect again")
    gained = [match.as_gained() for match in new.values() if not match.other_type]
    changed = [match.as_changed() for match in old.values() if not match.has_same_type]
    return Reinspection(
        model=model.identity.label,
        thresholds=thresholds,
        frames=session.frames.count(),
        kept_frames=kept_count,
        exact_frames=exact_count,
        unchanged=len(old) - len(changed),
        differences=sorted(gained + changed, key=lambda difference: difference.frame),
    )


class _Match:
    """Records what the other inspection found at the place of one defect."""

    def __init__(self, session: Session, frame: FrameRow, first_part: Region) -> None:
        scale = session.views[frame.camera].scale
        self._frame_id = frame.id
        self._position_m = frame.position_m + scale.metres(first_part.box.top)
        self._box = first_part.box
        self._type = first_part.type
        self.other_type = ""  # It is the type of the first mark that overlaps the defect.
        self.has_same_type = False

    def compare(self, part: Region, others: Iterable[Region]) -> None:
        for other in others:
            if part.overlap_px(other):
                self.other_type = self.other_type or other.type
                self.has_same_type |= other.type == part.type

    def as_gained(self) -> Difference:
        return self._difference("gained", before="", after=self._type)

    def as_changed(self) -> Difference:
        change: Change = "retyped" if self.other_type else "lost"
        return self._difference(change, before=self._type, after=self.other_type)

    def _difference(self, change: Change, *, before: str, after: str) -> Difference:
        return Difference(change, self._frame_id, self._position_m, self._box, before, after)
