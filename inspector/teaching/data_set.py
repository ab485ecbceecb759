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
from inspector.sessions.settings import SessionSettings
from inspector.sessions.stored_forms.frames import FrameRow
from inspector.teaching.results import ABOUT
from inspector.vision.model import Model

UNREVIEWED = 254  # In a mask, this is a mark that nobody has reviewed. It counts neither way.
_MIN_FRAMES = 4
_HELD_OUT_SHARE = 0.25
_MAX_CHOICES = 12
_PARAMETER_TABLE = "parameters.csv"


@dataclass(frozen=True, eq=False)
class ReviewedFrame:
    session: Session
    frame: FrameRow
    defects: list[Region]
    unreviewed: list[Region]


def reviewed_frames(session: Session) -> Iterator[ReviewedFrame]:
    notebook = Notebook(session)
    reviews = notebook.reviews()
    drawn = notebook.drawn()
    frame_ids = session.regions.frames_showing(reviews) | set(drawn) | notebook.passed_frames()
    for frame_id in sorted(frame_ids):
        frame = session.frames.kept_by_id(frame_id)
        if frame is None:
            continue
        defects = []
        unreviewed = []
        for defect_id, region in session.regions.of_frame(frame_id):
            review = reviews.get(defect_id)
            if review and review.verdict == "rejected":
                continue
            if review is None or review.type == UNKNOWN_TYPE:
                unreviewed.append(region)
            else:
                defects.append(replace(region, type=review.type, severity=review.severity))
        defects += drawn.get(frame_id, [])
        yield ReviewedFrame(session, frame, defects, unreviewed)


def write_data_set(sessions: Sequence[Session], model: Model, out: Path) -> list[str]:
    """Writes the data set, and returns a summary.

    The recipe starts from the weights of `model`, and keeps all of its types.
    """
    if out.exists() and any(out.iterdir()):
        raise InspectorError(f"{out}: is not empty; choose a new folder")
    start_from = _weights(model)
    items = [item for session in sessions for item in reviewed_frames(session)]
    if len(items) < _MIN_FRAMES:
        raise InspectorError(
            f"at least {_MIN_FRAMES} reviewed frames are needed, and there are {len(items)}"
        )
    is_held_out, how_held_out = _held_out(items)
    counts = Counter(region.type for item in items for region in item.defects)
    types = list(dict.fromkeys([*(kind.name for kind in model.card.types), *counts]))
    readings = _write_images(items, is_held_out, types, out)
    if not readings:
        raise InspectorError("the pictures of the reviewed frames are no longer stored")
    settings = items[-1].session.settings
    parameters = model.card.parameters or _recorded_parameters(list(readings.values()), settings)
    _write_parameter_table(out / _PARAMETER_TABLE, parameters, readings)
    about = {
        "types": types,
        "critical_types": settings.critical_types,
        "held_out": how_held_out,
        "readings": readings,
    }
    (out / ABOUT).write_text(json.dumps(about), "utf-8")
    is_simulated = model.card.simulated or any(item.session.settings.is_simulated for item in items)
    recipe = _recipe(out, model, settings, types, parameters, start_from, is_simulated=is_simulated)
    recipe_text = yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True)
    (out / "recipe.yaml").write_text(recipe_text, "utf-8")
    defects_text = ", ".join(f"{count} {name}" for name, count in counts.most_common())
    parameters_text = ", ".join(parameter.name for parameter in parameters)
    return [
        f"Frames: {len(readings)}, of which {sum(is_held_out)} are held out ({how_held_out}).",
        f"Defects: {defects_text or 'none'}.",
        f"Parameters: {parameters_text or 'none'}.",
    ]


def _write_images(
    items: list[ReviewedFrame], is_held_out: list[bool], types: list[str], out: Path
) -> dict[str, Readings]:
    """Writes each frame that is still stored, with its masks. Returns the readings by file name."""
    readings = {}
    for item, is_val in zip(items, is_held_out, strict=True):
        kept = item.session.kept_image(item.frame.id)
        if kept is None:
            continue
        name = f"{item.session.name}_{item.frame.id}.png"
        split_folder = out / ("val" if is_val else "train")
        for role, image in {"images": kept.image, **_masks(item, types)}.items():
            (split_folder / role).mkdir(parents=True, exist_ok=True)
            write_image(split_folder / role / name, image)
        readings[name] = kept.readings
    return readings


def _write_parameter_table(
    path: Path, parameters: Sequence[Parameter], readings: dict[str, Readings]
) -> None:
    names = [parameter.name for parameter in parameters]
    rows = ([file, *(values.get(name) for name in names)] for file, values in readings.items())
    write_table(path, ["file", *names], rows)


def _recipe(
    out: Path,
    model: Model,
    settings: SessionSettings,
    types: list[str],
    parameters: Sequence[Parameter],
    start_from: str,
    *,
    is_simulated: bool,
) -> dict[str, object]:
    contrasts = {kind.name: {"min_contrast": kind.min_contrast} for kind in model.card.types}
    slug = "".join(letter if letter.isalnum() else "-" for letter in out.resolve().name)
    data_set = {
        "name": "Reviewed frames",
        "format": "masks",
        "path": ".",
        "classes": types,
        "table": _PARAMETER_TABLE if parameters else None,
        "simulated": is_simulated,
    }
    return {
        "extends": "fine-tune",
        "name": f"tuned-{slug}",
        "description": f"{model.card.name}, taught on {settings.name}.",
        "start_from": start_from,
        "types": {name: contrasts.get(name, {}) for name in types},
        "parameters": [{**asdict(p), "choices": list(p.choices)} for p in parameters],
        "mm_per_px": settings.views[0].scale.across,
        "sets": [data_set],
    }


def _weights(model: Model) -> str:
    if model.path.parent == BUNDLED_MODELS:
        return model.path.stem
    weights = model.path.with_suffix(".safetensors")
    if not weights.is_file():
        raise InspectorError(f"{weights}: is needed to fine-tune this model, and is not there")
    return str(weights.resolve())


def _held_out(items: list[ReviewedFrame]) -> tuple[list[bool], str]:
    """Returns whether each frame is held out, and says how they were chosen.

    Each coil has a fixed lot, so that more reviews do not move a held-out coil into training.
    """
    lots = {item.frame.coil: _lot(item.frame.coil) for item in items}
    if len(lots) == 1:
        first = round(len(items) * (1 - _HELD_OUT_SHARE))
        return [index >= first for index in range(len(items))], "the end of the only coil"
    ordered = sorted(lots.values())
    # At least one coil is held out, and at least one is not.
    max_lot = min(max(_HELD_OUT_SHARE, ordered[0]), ordered[-2])
    count = sum(lot <= max_lot for lot in ordered)
    return [lots[item.frame.coil] <= max_lot for item in items], f"{count} of {len(lots)} coils"


def _lot(coil_key: int) -> float:
    """Returns a number from 0 to 1 that looks random, and is always the same for one coil."""
    first_byte = hashlib.sha256(str(coil_key).encode()).digest()[0]
    tie_breaker = coil_key % 997 / 1e6
    return first_byte / 256 + tie_breaker


def _masks(item: ReviewedFrame, types: list[str]) -> dict[str, np.ndarray]:
    frame = item.frame
    type_numbers = np.zeros((frame.rows, frame.columns), np.uint8)
    severity = np.zeros_like(type_numbers)
    # The marks in these columns were left to a neighbouring camera.
    type_numbers[:, : frame.own_left] = UNREVIEWED
    type_numbers[:, frame.own_right :] = UNREVIEWED
    for region in item.unreviewed:
        type_numbers[region.box.slices][region.mask] = UNREVIEWED
    for region in item.defects:
        type_numbers[region.box.slices][region.mask] = types.index(region.type) + 1
        severity[region.box.slices][region.mask] = region.severity
    return {"masks": type_numbers, "severity": severity}


def _recorded_parameters(
    readings: list[Readings], settings: SessionSettings
) -> tuple[Parameter, ...]:
    """Returns the process readings that vary, and that at least half of the frames have."""
    parameters = []
    for name, count in Counter(name for values in readings for name in values).items():
        seen = {values[name] for values in readings if name in values}
        is_tracking = name in (LINE_POSITION, LINE_SPEED, COIL_ID)
        if is_tracking or count < len(readings) / 2 or len(seen) < 2:
            continue
        numbers = [value for value in seen if not isinstance(value, str)]
        if len(numbers) == len(seen):
            unit = settings.parameter_units.get(name, "")
            parameters.append(Parameter(name, unit, low=min(numbers), high=max(numbers)))
        elif len(seen) <= _MAX_CHOICES:
            parameters.append(Parameter(name, choices=tuple(sorted(map(str, seen)))))
    return tuple(parameters)
