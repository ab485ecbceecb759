"""Writes reviewed frames as a data set, with a recipe that fine-tunes on it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from inspector.domain.defects import UNKNOWN_TYPE
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.parameters import Parameter, Readings
from inspector.domain.readings import COIL_ID, LINE_POSITION, LINE_SPEED
from inspector.imaging.files import write_image
from inspector.resources import BUNDLED_MODELS
from inspector.sessions.csv_files import write_table
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.teaching.results import ABOUT
from inspector.vision.model import Model

UNREVIEWED = 254  # In a mask: a mark that nobody has ruled on, which counts neither way.
_HELD_OUT_SHARE = 0.25
_MAX_CHOICES = 12


@dataclass(frozen=True, eq=False)
class Reviewed:
    session: Session
    frame: FrameRow
    defects: list[Region]
    unreviewed: list[Region]


def reviewed_frames(session: Session) -> Iterator[Reviewed]:
    book = Notebook(session)
    reviews, drawn = book.reviews(), book.drawn()
    ruled = session.regions.frames_showing(reviews)
    for number in sorted(ruled | set(drawn) | book.passed_frames()):
        if frame := session.frames.kept_by_id(number):
            item = Reviewed(session, frame, [], [])
            for defect, region in session.regions.of_frame(number):
                review = reviews.get(defect)
                if review is None or (review.verdict, review.type) == ("confirmed", UNKNOWN_TYPE):
                    item.unreviewed.append(region)
                elif review.verdict == "confirmed":
                    item.defects.append(replace(region, type=review.type, severity=review.severity))
            item.defects.extend(drawn.get(number, ()))
            yield item


def write_data_set(sessions: Sequence[Session], model: Model, out: Path) -> list[str]:
    """Returns a summary. The recipe starts from `model`'s weights, and keeps all its types."""
    if out.exists() and any(out.iterdir()):
        raise InspectorError(f"{out}: is not empty; choose a new folder")
    start_from = _weights(model)
    items = [item for session in sessions for item in reviewed_frames(session)]
    if len(items) < 4:
        raise InspectorError(f"at least 4 reviewed frames are needed, and there are {len(items)}")
    held_out, how = _held_out(items)
    counts = Counter(region.type for item in items for region in item.defects)
    types = list(dict.fromkeys([*(kind.name for kind in model.card.types), *counts]))
    readings = {}
    for item, is_val in zip(items, held_out, strict=True):
        if picture := item.session.kept_image(item.frame.id):
            name = f"{item.session.name}_{item.frame.id}.png"
            planes = {"images": picture.image, **_masks(item, types)}
            for role, plane in planes.items():
                (folder := out / ("val" if is_val else "train") / role).mkdir(
                    parents=True, exist_ok=True
                )
                write_image(folder / name, plane)
            readings[name] = picture.readings
    if not readings:
        raise InspectorError("the pictures of the reviewed frames are no longer stored")
    station = items[-1].session.settings
    parameters = model.card.parameters or _recorded(list(readings.values()), items[-1].session)
    rows = ([file, *(values.get(p.name) for p in parameters)] for file, values in readings.items())
    write_table(out / "parameters.csv", ["file", *(p.name for p in parameters)], rows)
    about = {"types": types, "critical_types": station.critical_types, "held_out": how}
    (out / ABOUT).write_text(json.dumps({**about, "readings": readings}), "utf-8")
    contrasts = {kind.name: {"min_contrast": kind.min_contrast} for kind in model.card.types}
    simulated = model.card.simulated or any(item.session.settings.is_simulated for item in items)
    data = {"name": "Reviewed frames", "format": "masks", "path": ".", "classes": types}
    slug = "".join(c if c.isalnum() else "-" for c in out.resolve().name)
    recipe = {
        "extends": "fine-tune",
        "name": f"tuned-{slug}",
        "description": f"{model.card.name}, taught on {station.name}.",
        "start_from": start_from,
        "types": {name: contrasts.get(name, {}) for name in types},
        "parameters": [{**asdict(p), "choices": list(p.choices)} for p in parameters],
        "mm_per_px": station.views[0].scale.across,
        "sets": [
            {**data, "table": "parameters.csv" if parameters else None, "simulated": simulated}
        ],
    }
    (out / "recipe.yaml").write_text(
        yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True), "utf-8"
    )
    return [
        f"Frames: {len(readings)}, of which {sum(held_out)} are held out ({how}).",
        f"Defects: {', '.join(f'{n} {name}' for name, n in counts.most_common()) or 'none'}.",
        f"Parameters: {', '.join(parameter.name for parameter in parameters) or 'none'}.",
    ]


def _weights(model: Model) -> str:
    if model.path.parent == BUNDLED_MODELS:
        return model.path.stem
    if not (weights := model.path.with_suffix(".safetensors")).is_file():
        raise InspectorError(f"{weights}: is needed to fine-tune this model, and is not there")
    return str(weights.resolve())


def _held_out(items: list[Reviewed]) -> tuple[list[bool], str]:
    """By a lot for each coil, so that more reviews do not move a held-out coil into training."""
    keys = {item.frame.coil for item in items}
    if len(keys) == 1:
        first = round(len(items) * (1 - _HELD_OUT_SHARE))
        return [index >= first for index in range(len(items))], "the end of the only coil"
    lots = {
        key: hashlib.sha256(str(key).encode()).digest()[0] / 256 + key % 997 / 1e6 for key in keys
    }
    limit = min(max(_HELD_OUT_SHARE, min(lots.values())), sorted(lots.values())[-2])
    count = sum(lot <= limit for lot in lots.values())
    return [lots[item.frame.coil] <= limit for item in items], f"{count} of {len(keys)} coils"


def _masks(item: Reviewed, types: list[str]) -> dict[str, np.ndarray]:
    frame = item.frame
    numbers, severity = np.zeros((2, frame.rows, frame.columns), np.uint8)
    numbers[:, : frame.own_left] = numbers[:, frame.own_right :] = UNREVIEWED
    for region in item.unreviewed:
        numbers[region.box.slices][region.mask] = UNREVIEWED
    for region in item.defects:
        numbers[region.box.slices][region.mask] = types.index(region.type) + 1
        severity[region.box.slices][region.mask] = region.severity
    return {"masks": numbers, "severity": severity}


def _recorded(readings: list[Readings], session: Session) -> tuple[Parameter, ...]:
    """Those that most frames have, and that vary."""
    parameters = []
    for name, count in Counter(name for values in readings for name in values).items():
        seen = {values[name] for values in readings if name in values}
        if (
            name in (LINE_POSITION, LINE_SPEED, COIL_ID)
            or 2 * count < len(readings)
            or len(seen) < 2
        ):
            continue
        if len(numbers := [value for value in seen if not isinstance(value, str)]) == len(seen):
            settings = session.settings.parameter_units.get(name)
            parameters.append(Parameter(name, settings or "", min(numbers), max(numbers)))
        elif len(seen) <= _MAX_CHOICES:
            parameters.append(Parameter(name, choices=tuple(sorted(map(str, seen)))))
    return tuple(parameters)
