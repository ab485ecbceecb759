"""The report's pictures, as data URIs, so that it is one file."""

import base64
import csv
import io
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from inspector.batch.overlay import draw_overlay
from training.evaluation.run import Case

_TRUTH = (90, 255, 90)
_LONGEST_PX = 1600


def case_picture(case: Case, model_types: tuple[str, ...]) -> str:
    """The labels above, and the model's marks below."""
    truth = cv2.cvtColor(case.item.image, cv2.COLOR_GRAY2BGR)
    labels = case.item.labels
    for _, box in labels.boxes:
        cv2.rectangle(truth, box[:2], (box.right - 1, box.bottom - 1), _TRUTH)
    if labels.mask is not None:
        outlines, _ = cv2.findContours(
            (labels.mask > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.drawContours(truth, outlines, -1, _TRUTH)
    rule = np.full((4, truth.shape[1], 3), 255, np.uint8)
    both = np.vstack([truth, rule, draw_overlay(case.item.image, case.findings, model_types)])
    if (scale := _LONGEST_PX / max(both.shape)) < 1:
        size = [max(round(side * scale), 1) for side in both.shape[1::-1]]
        both = np.asarray(cv2.resize(both, size, interpolation=cv2.INTER_AREA))
    return _uri("jpeg", cv2.imencode(".jpg", both, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes())


def learning_curves(run: Path) -> str | None:
    """None if the folder holds no log. A run that was resumed has several."""
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for path in sorted(run.glob("log/*/metrics.csv"), key=lambda path: path.stat().st_mtime):
        for row in csv.DictReader(path.read_text("utf-8").splitlines()):
            for name in ("train_loss", "val_loss", "val_dice"):
                if row.get(name):
                    curves[name][int(row["step"]) + 1] = float(row[name])
    if not curves:
        return None
    figure = Figure((10, 3.2), layout="constrained")
    loss, dice = figure.subplots(1, 2)
    for axes, name, label, style in (
        (loss, "train_loss", "training, augmented", {"color": "#a9b4c0", "linewidth": 0.7}),
        (loss, "val_loss", "validation crops", {"color": "#1763b8", "marker": "."}),
        (dice, "val_dice", "validation crops", {"color": "#1763b8", "marker": "."}),
    ):
        steps = sorted(curves[name])
        axes.plot(steps, [curves[name][step] for step in steps], label=label, **style)
    for axes, title in ((loss, "Loss"), (dice, "Defect-or-not Dice")):
        axes.set(title=title, xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return _uri("png", buffer.getvalue())


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
