"""Learns a line's normal look from frames that are said to be good."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Floats, Pixels
from inspector.vision.clean_profile import CleanProfile, body_contrast, excess, texture, traits
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from inspector.vision.scene import read_scene

MIN_FRAMES = 20
MAX_FRAMES = 1000
PLAIN_CONTRAST = 0.8  # A critical mark this plain is kept, whatever the stretch has shown.
_CONTRAST_MARGIN = 0.05  # A critical mark needs this much more contrast than the stretch's had.
_MAX_MARGIN = 1.0
_UNKNOWN_SHARE = 0.2  # Unknown defects may take this share of the false alarms.
_UNKNOWN_SAFETY = 1.1
_MIN_TEXTURE_LIMIT = 4.0
_MAX_TEXTURE_FRAMES = 100  # The texture is fitted to as many cells as about this many frames have.
_MAX_USUAL_MARKS = 300  # This holds for each type.
_SLACK_STEP = 0.1
_TRAIT_COUNT = 6
_FOLDS = 20
_NO_MARK = -1.0
_MIN_FALSE_ALARMS_SEEN = 3  # A rate is only known if about this many false alarms are expected.


@dataclass(frozen=True)
class CleanStripResult:
    baseline: CleanProfile
    marked_before: int
    marked_after: int  # Each frame is judged here by what the other frames show.
    report: tuple[str, ...]


class _Mark(NamedTuple):
    frame: int
    traits: Floats


@dataclass(frozen=True)
class _Observations:
    """Holds what the good frames show. Frames are numbered from 0."""

    marks: dict[str, list[_Mark]]  # These are of types that are not critical.
    contrasts: dict[str, dict[int, float]]  # Each critical type has its highest in each frame.
    textures: list[Floats]  # There is one for each frame.

    def frames_with_critical_marks(self, min_contrast: float = -math.inf) -> set[int]:
        return {
            frame
            for by_frame in self.contrasts.values()
            for frame, contrast in by_frame.items()
            if contrast > min_contrast
        }


def learn_clean_strip(
    model: Model,
    frames: Iterable[tuple[Pixels, Readings]],
    false_alarm_percent: float,
    critical_types: Collection[str],
) -> CleanStripResult:
    """Learns what is usual in these frames. It first removes what `model` had learnt before.

    `false_alarm_percent` is the share of clean frames that may still get a mark.
    """
    model.card = model.card.model_copy(update={"baseline": None})
    seen = _observe(model, frames, critical_types)
    count = len(seen.textures)
    if count < MIN_FRAMES:
        raise InspectorError(f"{count} frames show strip, and at least {MIN_FRAMES} are needed")

    rate = false_alarm_percent / 100
    scores = _held_out_excess(seen.marks, count)
    margin = min(float(np.quantile(scores, 1 - rate * (1 - _UNKNOWN_SHARE))), _MAX_MARGIN)
    is_marked = scores >= 0
    if margin < 0:  # So few frames are marked that nothing needs to be dropped.
        usual = {}
        stays_marked = is_marked
    else:
        usual = {name: _foremost(marks).round(3).tolist() for name, marks in seen.marks.items()}
        stays_marked = scores > margin
    profile = _texture_profile(seen.textures, rate * _UNKNOWN_SHARE).model_copy(
        update={
            "false_alarm_percent": false_alarm_percent,
            "usual": usual,
            "margin": max(margin, 0.0),
            "min_contrast": {
                name: _needed_contrast(by_frame.values())
                for name, by_frame in seen.contrasts.items()
            },
        }
    )
    critical_frames = seen.frames_with_critical_marks()
    plain_frames = seen.frames_with_critical_marks(PLAIN_CONTRAST)
    return CleanStripResult(
        baseline=profile,
        marked_before=len(critical_frames.union(np.flatnonzero(is_marked))),
        marked_after=len(plain_frames.union(np.flatnonzero(stays_marked))),
        report=tuple(_report(profile, len(plain_frames), rate)),
    )


def _observe(
    model: Model, frames: Iterable[tuple[Pixels, Readings]], critical_types: Collection[str]
) -> _Observations:
    seen = _Observations(
        marks=defaultdict(list), contrasts={name: {} for name in critical_types}, textures=[]
    )
    for image, readings in frames:
        findings = inspect_image(model, image, model.card.wanted(readings))
        if findings.fault:
            continue
        frame = len(seen.textures)
        for region in findings.regions:
            if region.type in seen.contrasts:
                by_frame = seen.contrasts[region.type]
                by_frame[frame] = max(by_frame.get(frame, 0), body_contrast(region, image))
            else:
                seen.marks[region.type].append(_Mark(frame, traits(region, image)))
        scene = read_scene(image)
        values, on_strip = texture(scene.front_lit(()), scene.strip)
        seen.textures.append(values[on_strip].astype(np.float16))
    return seen


def _needed_contrast(false_contrasts: Collection[float]) -> float:
    if not false_contrasts:
        return 0.0
    return min(max(false_contrasts) + _CONTRAST_MARGIN, PLAIN_CONTRAST)


def _held_out_excess(marks_by_type: dict[str, list[_Mark]], frame_count: int) -> Floats:
    """Returns how far each frame's marks exceed those of the rest of the stretch, or `_NO_MARK`.

    Runs of frames are held out together, because one stain may run through several.
    """

    def fold_of(mark: _Mark) -> int:
        return mark.frame * _FOLDS // frame_count

    scores = np.full(frame_count, _NO_MARK)
    for marks in marks_by_type.values():
        for fold in range(_FOLDS):
            held_out = [mark for mark in marks if fold_of(mark) == fold]
            usual = _foremost([mark for mark in marks if fold_of(mark) != fold])
            for mark in held_out:
                over = excess(mark.traits, usual).min() if len(usual) else 2 * _MAX_MARGIN
                scores[mark.frame] = max(scores[mark.frame], over)
    return scores


def _foremost(marks: list[_Mark]) -> Floats:
    """Returns the traits of the marks that no other mark exceeds in every trait.

    If those are too many, it also leaves out the marks that are nearly exceeded.
    """
    every = np.array([mark.traits for mark in marks]).reshape(-1, _TRAIT_COUNT)
    strongest_first = every[np.argsort(-every.sum(axis=1))]
    slack = 0.0
    while True:
        kept: list[Floats] = []
        rest = strongest_first
        while len(rest) and len(kept) <= _MAX_USUAL_MARKS:
            kept.append(rest[0])
            rest = rest[excess(rest, rest[0]) > slack]
        if len(rest) == 0:
            return np.array(kept).reshape(-1, _TRAIT_COUNT)
        slack += _SLACK_STEP


def _texture_profile(textures: list[Floats], rate: float) -> CleanProfile:
    """Returns a profile that finds abnormal texture in about this share of the frames."""
    step = 1 + len(textures) // _MAX_TEXTURE_FRAMES
    sample = np.concatenate([cells[::step] for cells in textures]).astype(np.float64)
    # The small addition keeps the matrix invertible.
    covariance = np.cov(sample.T) + 1e-6 * np.eye(sample.shape[1])
    fitted = CleanProfile(
        frames=len(textures),
        false_alarm_percent=0,
        texture_mean=sample.mean(axis=0).tolist(),
        texture_whitening=np.linalg.inv(np.linalg.cholesky(covariance)).tolist(),
        texture_limit=0,
    )
    peaks = [
        fitted.abnormality(cells[None].astype(np.float32)).max() for cells in textures if len(cells)
    ]
    limit = max(_UNKNOWN_SAFETY * float(np.quantile(peaks, 1 - rate)), _MIN_TEXTURE_LIMIT)
    return fitted.model_copy(update={"texture_limit": limit})


def _report(profile: CleanProfile, plain_frames: int, rate: float) -> Iterator[str]:
    for name, usual in sorted(profile.usual.items()):
        longest = np.exp(max(mark[0] for mark in usual))
        yield f"{type_label(name)}: marks like these, up to {longest:.0f} px long, are now normal."
    if profile.usual:
        yield (
            "If any of those were real defects, ones like them will now be missed. Re-inspect "
            "shows which."
        )
    for name, contrast in profile.min_contrast.items():
        if contrast:
            yield f"{type_label(name)} marks now need a contrast of {contrast:.0%}."
    if plain_frames:
        yield f"Frames with a plain critical mark, which will still alarm: {plain_frames}."
    if profile.margin >= _MAX_MARGIN:
        yield "The stretch varies too much for this false-alarm rate. A longer one would help."
    elif profile.frames * rate < _MIN_FALSE_ALARMS_SEEN:
        needed = _MIN_FALSE_ALARMS_SEEN / rate
        yield f"About {needed:.0f} frames would be needed to be sure of this false-alarm rate."
