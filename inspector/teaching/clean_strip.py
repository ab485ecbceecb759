"""Learns a line's normal look from frames that are said to be good."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Floats, Pixels
from inspector.vision.clean_profile import CleanProfile, body_contrast, excess, texture, traits
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

MIN_FRAMES = 20
MAX_FRAMES = 1000
PLAIN_CONTRAST = 0.8  # A critical mark this plain is kept, whatever the stretch has shown.
_MAX_MARGIN = 1.0
_UNKNOWN_SHARE = 0.2  # Of the false alarms, what unknown defects may take.
_UNKNOWN_SAFETY = 1.1
_MIN_LIMIT = 4.0
_MAX_USUAL = 300  # For each type.
_FOLDS = 20


@dataclass(frozen=True)
class CleanStripResult:
    baseline: CleanProfile
    marked_before: int
    marked_after: int  # With each frame judged by what the others show.
    report: tuple[str, ...]


def learn_clean_strip(
    model: Model,
    frames: Iterable[tuple[Pixels, Readings]],
    false_alarm_percent: float,
    critical_types: Collection[str],
) -> CleanStripResult:
    """`false_alarm_percent` is the share of clean frames that may still get a mark."""
    model.card = model.card.model_copy(update={"baseline": None})
    marks: dict[str, list[tuple[int, Floats]]] = defaultdict(list)
    contrasts: dict[str, dict[int, float]] = {name: {} for name in critical_types}
    cells: list[Floats] = []
    for image, readings in frames:
        findings = inspect_image(model, image, model.card.wanted(readings))
        if findings.fault:
            continue
        for region in findings.regions:
            if (seen := contrasts.get(region.type)) is not None:
                seen[len(cells)] = max(seen.get(len(cells), 0), body_contrast(region, image))
            else:
                marks[region.type].append((len(cells), traits(region, image)))
        values, on_strip = texture(image, find_strip(image))
        cells.append(values[on_strip].astype(np.float16))
    if (count := len(cells)) < MIN_FRAMES:
        raise InspectorError(f"{count} frames show strip, and at least {MIN_FRAMES} are needed")

    rate = false_alarm_percent / 100
    scores = _held_out_excess(marks, count)
    margin = min(float(np.quantile(scores, 1 - rate * (1 - _UNKNOWN_SHARE))), _MAX_MARGIN)
    baseline = _texture(cells, rate * _UNKNOWN_SHARE).model_copy(
        update={
            "false_alarm_percent": false_alarm_percent,
            # Where so few frames are marked anyway, nothing needs to be dropped.
            "usual": {}
            if margin < 0
            else {t: _foremost(m).round(3).tolist() for t, m in marks.items()},
            "margin": max(margin, 0.0),
            "min_contrast": {
                name: min(max(seen.values()) + 0.05, PLAIN_CONTRAST) if seen else 0.0
                for name, seen in contrasts.items()
            },
        }
    )
    critical = {frame for seen in contrasts.values() for frame in seen}
    plain = {
        f for seen in contrasts.values() for f, value in seen.items() if value > PLAIN_CONTRAST
    }
    before = len(critical.union(np.flatnonzero(scores >= 0)))
    after = len(plain.union(np.flatnonzero(scores > margin if margin >= 0 else scores >= 0)))
    return CleanStripResult(baseline, before, after, tuple(_report(baseline, len(plain), rate)))


def _held_out_excess(marks: dict[str, list[tuple[int, Floats]]], count: int) -> Floats:
    """Each frame's foremost mark, against other parts of the stretch. It is -1 with no mark.

    Runs of frames are held out together, since one stain may run through several.
    """
    scores = np.full(count, -1.0)
    for found in marks.values():
        for fold in range(_FOLDS):
            usual = _foremost([mark for mark in found if mark[0] * _FOLDS // count != fold])
            for frame, mark in (mark for mark in found if mark[0] * _FOLDS // count == fold):
                over = excess(mark, usual).min() if len(usual) else 2 * _MAX_MARGIN
                scores[frame] = max(scores[frame], over)
    return scores


def _foremost(marks: list[tuple[int, Floats]]) -> Floats:
    """Leaves out each that another outdoes in every way, and then each that nearly is."""
    every = np.array([mark for _, mark in marks]).reshape(-1, 6)
    every, slack = every[np.argsort(-every.sum(axis=1))], 0.0
    while True:
        kept: list[Floats] = []
        rest = every
        while len(rest) and len(kept) <= _MAX_USUAL:
            kept.append(rest[0])
            rest = rest[excess(rest, rest[0]) > slack]
        if not len(rest):
            return np.array(kept).reshape(-1, 6)
        slack += 0.1


def _texture(cells: list[Floats], rate: float) -> CleanProfile:
    sample = np.concatenate([frame[:: 1 + len(cells) // 100] for frame in cells]).astype(np.float64)
    spread = np.cov(sample.T) + 1e-6 * np.eye(sample.shape[1])
    fitted = CleanProfile(
        frames=len(cells),
        false_alarm_percent=0,
        texture_mean=sample.mean(axis=0).tolist(),
        texture_whitening=np.linalg.inv(np.linalg.cholesky(spread)).tolist(),
        texture_limit=0,
    )
    peaks = [fitted.abnormality(f[None].astype(np.float32)).max() for f in cells if len(f)]
    limit = max(_UNKNOWN_SAFETY * float(np.quantile(peaks, 1 - rate)), _MIN_LIMIT)
    return fitted.model_copy(update={"texture_limit": limit})


def _report(baseline: CleanProfile, plain_frames: int, rate: float) -> Iterator[str]:
    for name, usual in sorted(baseline.usual.items()):
        longest = np.exp(max(mark[0] for mark in usual))
        yield f"{type_label(name)}: marks like these, up to {longest:.0f} px long, are now normal."
    if baseline.usual:
        yield (
            "If any of those were real defects, ones like them will now be missed. Re-inspect "
            "shows which."
        )
    for name, contrast in baseline.min_contrast.items():
        if contrast:
            yield f"{type_label(name)} marks now need a contrast of {contrast:.0%}."
    if plain_frames:
        yield f"Frames with a plain critical mark, which will still alarm: {plain_frames}."
    if baseline.margin >= _MAX_MARGIN:
        yield "The stretch varies too much for this false-alarm rate. A longer one would help."
    elif baseline.frames * rate < 3:
        yield f"About {3 / rate:.0f} frames would be needed to be sure of this false-alarm rate."
