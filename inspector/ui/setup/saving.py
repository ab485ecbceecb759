"""Writes a station file, and keeps it only if the station starts with it."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import yaml

from inspector.ui.setup.forms import Values


def draft_of(target: Path) -> Path:
    """Beside the station file, since paths in it start from there."""
    return target.with_name(".trial.yaml")


def write_draft(values: Values, target: Path) -> Path:
    """For its owner alone, since it may hold a password."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(target)
    with open(draft, "w", encoding="utf-8", opener=lambda p, how: os.open(p, how, 0o600)) as file:
        yaml.safe_dump(values, file, sort_keys=False, allow_unicode=True)
    return draft


def save_and_start(values: Values, target: Path, start: Callable[[Path], None]) -> None:
    draft, backup = write_draft(values, target), target.with_suffix(".yaml.bak")
    if existed := target.exists():
        shutil.copy2(target, backup)  # Its comments are not carried over.
    draft.replace(target)
    try:
        start(target)
    except BaseException:
        if existed:
            shutil.copy2(backup, target)
        else:
            target.unlink()
        raise
