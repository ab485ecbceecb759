"""Draws the report's images. They are returned as data URIs, so that the report is one file."""

import base64
import csv
import io
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from inspector.batch.overlay import draw_overlay
from inspector.domain.pixels import Pixels
from training.data.labels import LabelledImage
from training.evaluation.run import ErrorCase

_LABEL_COLOUR = (90, 255, 90)
_MAX_SIDE_PX = 1600
_TRAIN_STYLE = {"label": "training, augmented", "color": "#a9b4c0", "linewidth": 0.7}
_VAL_STYLE = {"label": "validation crops", "color": "#1763b8", "marker": "."}


def draw_case(case: ErrorCase, model_types: tuple[str, ...]) -> str:
    """Draws the image twice: with its labels above, and with the model's marks below."""
    with_labels = _draw_labels(case.item)
    with_marks = draw_overlay(case.item.image, case.findings, model_types)
    white_line = np.full((4, with_labels.shape[1], 3), 255, np.uint8)
    both = np.vstack([with_labels, white_line, with_marks])
    scale = _MAX_SIDE_PX / max(both.shape)
    if scale < 1:
        rows, columns = both.shape[:2]
        size = [max(round(side * scale), 1) for side in (columns, rows)]
        both = np.asarray(cv2.resize(both, size, interpolation=cv2.INTER_AREA))
    _, jpeg = cv2.imencode(".jpg", both, [cv2.IMWRITE_JPEG_QUALITY, 85])
    return _data_uri("jpeg", jpeg.tobytes())


def _draw_labels(item: LabelledImage) -> Pixels:
    image = cv2.cvtColor(item.image, cv2.COLOR_GRAY2BGR)
    for _, box in item.labels.boxes:
        cv2.rectangle(image, (box.left, box.top), (box.right - 1, box.bottom - 1), _LABEL_COLOUR)
    if item.labels.mask is not None:
        defects = (item.labels.mask > 0).view(np.uint8)
        outlines, _ = cv2.findContours(defects, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(image, outlines, contourIdx=-1, color=_LABEL_COLOUR)
    return image


def draw_learning_curves(run_folder: Path) -> str | None:
    """Plots the loss and the Dice score by step. Returns None if the folder holds no log."""
    curves = _read_logs(run_folder)
    if not curves:
        return None
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    loss_axes, dice_axes = figure.subplots(nrows=1, ncols=2)
    for axes, name, style in (
        (loss_axes, "train_loss", _TRAIN_STYLE),
        (loss_axes, "val_loss", _VAL_STYLE),
        (dice_axes, "val_dice", _VAL_STYLE),
    ):
        steps = sorted(curves[name])
        axes.plot(steps, [curves[name][step] for step in steps], **style)
    for axes, title in ((loss_axes, "Loss"), (dice_axes, "Defect-or-not Dice")):
        axes.set(title=title, xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return _data_uri("png", png.getvalue())


def _read_logs(run_folder: Path) -> dict[str, dict[int, float]]:
    """Returns the values by name and step. A resumed run has several logs, and the newest wins."""
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    logs = sorted(run_folder.glob("log/*/metrics.csv"), key=lambda path: path.stat().st_mtime)
    for path in logs:
        for row in csv.DictReader(path.read_text("utf-8").splitlines()):
            for name in ("train_loss", "val_loss", "val_dice"):
                if row.get(name):
                    curves[name][int(row["step"]) + 1] = float(row[name])
    return curves


def _data_uri(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
