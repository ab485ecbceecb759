"""Divides images into training and validation, keeping each coil on one side."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from inspector.domain.errors import InspectorError
from training.data.folder import Split
from training.recipe import SplitRule


def assign_splits(
    given: Sequence[Split | None], groups: Sequence[str], rule: SplitRule
) -> list[Split | None]:
    """None is left out.

    A set's own `val` folder is used as it is. With a `fold` it is left out instead, so that it is
    never trained on, and the folds are cut from the rest.
    """
    if "val" in given and rule.fold is None:
        return list(given)
    usable = [split == "train" for split in given] if any(given) else [True] * len(given)
    sizes = Counter(group for group, use in zip(groups, usable, strict=True) if use)
    if len(sizes) < 2 or (rule.fold is not None and len(sizes) < rule.folds):
        raise InspectorError(f"{len(sizes)} coils or images are too few for {rule.folds} folds")
    names = sorted(sizes)
    shuffled = [names[index] for index in np.random.default_rng(rule.seed).permutation(len(names))]
    filled, fold_of = [0] * rule.folds, {}
    for group in shuffled:
        fold_of[group] = fold = filled.index(min(filled))
        filled[fold] += sizes[group]
    return [
        None if not use else "val" if fold_of[group] == (rule.fold or 0) else "train"
        for group, use in zip(groups, usable, strict=True)
    ]
