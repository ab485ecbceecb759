"""Divides images into training and validation. A group, such as a coil, is never divided."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

from inspector.domain.errors import InspectorError
from training.data.folder import GivenSplit, Split
from training.recipe import SplitRule

_LAST_NUMBER = re.compile(r"\d+(?=\.\w+$|$)")


def run_name(image_name: str, run_length: int) -> str:
    """Returns a name that is shared by a run of images with consecutive numbers.

    Such images often show the same defect, so a split between them would give too good a score.
    """
    if run_length == 1:
        return image_name
    return _LAST_NUMBER.sub(lambda number: str(int(number[0]) // run_length), image_name)


def assign_splits(
    given_splits: Sequence[GivenSplit | None], groups: Sequence[str], rule: SplitRule
) -> list[Split | None]:
    """Returns each image's split, or None for an image that is left out.

    A set's own `val` is used as it is. With a `fold`, it is left out instead, so that it is never
    trained on, and the folds are cut from the set's `train`.
    """
    if "val" in given_splits and rule.fold is None:
        return [None if given == "test" else given for given in given_splits]
    has_own_splits = "train" in given_splits or "val" in given_splits
    split_to_divide = "train" if has_own_splits else None
    used_groups = [
        group if given == split_to_divide else None
        for given, group in zip(given_splits, groups, strict=True)
    ]
    group_sizes = Counter(group for group in used_groups if group is not None)
    val_groups = _choose_val_groups(group_sizes, rule)
    splits: list[Split | None] = []
    for group in used_groups:
        if group is None:
            splits.append(None)
        else:
            splits.append("val" if group in val_groups else "train")
    return splits


def _choose_val_groups(group_sizes: Counter[str], rule: SplitRule) -> set[str]:
    min_groups = 2 if rule.fold is None else rule.folds
    if len(group_sizes) < min_groups:
        raise InspectorError(f"{len(group_sizes)} coils or images are too few to split")
    hashes = {group: _hash_fraction(group, rule.seed) for group in group_sizes}
    if rule.fold is None:
        return _share_of_groups(hashes, share=1 / rule.folds)
    return _even_folds(hashes, group_sizes, rule.folds)[rule.fold]


def _hash_fraction(group: str, seed: int) -> float:
    """Returns a number from 0 to 1 that looks random, but depends only on the arguments."""
    digest = hashlib.sha256(f"{seed}/{group}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def _share_of_groups(hashes: dict[str, float], share: float) -> set[str]:
    """Chooses each group by its own hash, so that adding images moves none into validation."""
    ordered = sorted(hashes.values())
    # At least one group is chosen, and at least one is not.
    limit = min(max(share, ordered[0]), ordered[-2])
    return {group for group, fraction in hashes.items() if fraction <= limit}


def _even_folds(hashes: dict[str, float], group_sizes: Counter[str], count: int) -> list[set[str]]:
    """Puts each group, in the order of the hashes, into the fold that has the fewest images."""
    folds: list[set[str]] = [set() for _ in range(count)]
    fold_sizes = [0] * count
    for group in sorted(hashes, key=lambda group: hashes[group]):
        smallest = fold_sizes.index(min(fold_sizes))
        folds[smallest].add(group)
        fold_sizes[smallest] += group_sizes[group]
    return folds
