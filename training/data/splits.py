"""Divides images into training and validation, keeping each coil on one side."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from inspector.domain.errors import InspectorError
from training.data.folder import Part, Split
from training.recipe import SplitRule


def assign_splits(
    given: Sequence[Part | None], groups: Sequence[str], rule: SplitRule
) -> list[Split | None]:
    """None is left out.

    A set's own `val` is used as it is. With a `fold` it is left out instead, so that it is never
    trained on, and the folds are cut from the rest.
    """
    if "val" in given and rule.fold is None:
        return [None if part == "test" else part for part in given]
    wanted = "train" if {"train", "val"} & set(given) else None
    usable = [part == wanted for part in given]
    sizes = Counter(group for group, use in zip(groups, usable, strict=True) if use)
    if len(sizes) < (2 if rule.fold is None else rule.folds):
        raise InspectorError(f"{len(sizes)} coils or images are too few to split")
    lots = {group: _lot(group, rule.seed) for group in sizes}
    held_out = (
        _a_share(lots, rule.folds)
        if rule.fold is None
        else _folds(lots, sizes, rule.folds)[rule.fold]
    )
    return [
        ("val" if group in held_out else "train") if use else None
        for group, use in zip(groups, usable, strict=True)
    ]


def _lot(group: str, seed: int) -> float:
    return int.from_bytes(hashlib.sha256(f"{seed}/{group}".encode()).digest()[:6]) / 2**48


def _a_share(lots: dict[str, float], folds: int) -> set[str]:
    """By each name alone, so that adding images moves none from training into validation."""
    limit = min(max(1 / folds, min(lots.values())), sorted(lots.values())[-2])
    return {group for group, lot in lots.items() if lot <= limit}


def _folds(lots: dict[str, float], sizes: Counter[str], count: int) -> list[set[str]]:
    folds: list[set[str]] = [set() for _ in range(count)]
    filled = [0] * count
    for group in sorted(lots, key=lots.__getitem__):
        emptiest = filled.index(min(filled))
        folds[emptiest].add(group)
        filled[emptiest] += sizes[group]
    return folds
