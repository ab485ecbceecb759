"""Writes a station file, and keeps it only if the station starts with it."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import yaml

from inspector.ui.setup.forms import Values


def draft_of(target: Path) -> Path:
    """Returns the draft's path. It lies beside the station file, since paths start from there."""
    return target.with_name(".trial.yaml")


def write_draft(values: Values, target: Path) -> Path:
    """Writes a draft that only its owner can read, since it may hold a password."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(target)
    with open(draft, "w", encoding="utf-8", opener=_open_for_owner) as file:
        yaml.safe_dump(values, file, sort_keys=False, allow_unicode=True)
    return draft


def save_and_start(values: Values, target: Path, start: Callable[[Path], None]) -> None:
    draft = write_draft(values, target)
    backup = target.with_suffix(".yaml.bak")
    existed = target.exists()
    if existed:
        shutil.copy2(target, backup)  # The new file lacks the old one's comments.
    draft.replace(target)
    try:
        start(target)
    except BaseException:
        if existed:
            shutil.copy2(backup, target)
        else:
            target.unlink()
        raise


def _open_for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
