"""From `ParzenClassifier`'s `cv` to the rows that learn and the rows that validate."""

from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from setrules.api.estimators.parzen_arguments import is_collection, whole
from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.inputs.keys import checked_keys
from setrules.parzen.resampling import learning_sets

MAX_SPLITS = 100
_DEFAULT_SIZE = {"holdout": 3, "bootstrap": 10}


def checked_splits(
    cv: Any, points: Floats, labels: Ints, groups: Any, rng: np.random.Generator
) -> tuple[Ints, Bools]:
    """The learning sets and the rows that validate them, both of shape (splits, rows)."""
    groups = checked_keys(len(labels), ids=None, groups=groups, by=None)["groups"]
    method = _named_method(cv)
    if method is None:
        return _given_splits(cv, points, labels, groups)
    family, size = method
    if groups is None:
        counts = learning_sets(family, size, labels, rng)
    else:
        counts = _learning_sets_of_groups(family, size, labels, groups, rng)
    return counts, counts == 0


def _named_method(cv: Any) -> tuple[str, int] | None:
    """The family and the size that `learning_sets` takes, or None for a splitter or splits."""
    if cv is None:
        return "cv", 5
    if isinstance(cv, str):
        if cv not in _DEFAULT_SIZE:
            raise unknown_name("cv", cv, _DEFAULT_SIZE)
        return cv, _DEFAULT_SIZE[cv]
    if isinstance(cv, tuple | list) and len(cv) == 2 and isinstance(cv[0], str):
        family, size = cv
        if family not in ("cv", *_DEFAULT_SIZE):
            raise unknown_name("cv", family, _DEFAULT_SIZE)
        least = 1 if family == "bootstrap" else 2
        return family, whole("The number in cv", size, least=least, most=MAX_SPLITS)
    if is_collection(cv) or hasattr(cv, "split"):
        return None
    return "cv", whole("The number in cv", cv, least=2, most=MAX_SPLITS)


def _learning_sets_of_groups(
    family: str, size: int, labels: Ints, groups: Ints, rng: np.random.Generator
) -> Ints:
    """Split or resample whole groups. They are stratified by the class of their first rows."""
    _, first_rows = np.unique(groups, return_index=True)
    _, strata = np.unique(labels[first_rows], return_inverse=True)
    if np.bincount(strata).min() < 2:  # such a stratum could not be on both sides of a split
        strata = np.zeros_like(strata)
    if len(strata) < 2:
        raise InputError("There must be a group to learn from and another to validate on.")
    return learning_sets(family, size, strata, rng)[:, groups]


def _given_splits(cv: Any, points: Floats, labels: Ints, groups: Ints | None) -> tuple[Ints, Bools]:
    """`checked_splits` for a scikit-learn splitter or a list of splits."""
    splitter = check_cv(cv)
    n_splits = splitter.get_n_splits(points, labels, groups)
    whole("The number of splits", n_splits, least=1, most=MAX_SPLITS)
    rows = np.arange(len(labels))
    parts = list(splitter.split(points, labels, groups))
    counts = np.array([np.bincount(rows[train], minlength=len(rows)) for train, _ in parts])
    held_out = np.array([np.isin(rows, rows[test]) for _, test in parts])
    learns = counts > 0
    has_both_sides = learns.any(axis=1).all() and held_out.any(axis=1).all()
    if not has_both_sides or (learns & held_out).any():
        raise InputError("Each split of cv needs rows to learn from and other rows to validate on.")
    if groups is not None:
        for learning, validating in zip(learns, held_out, strict=True):
            if np.isin(groups[validating], groups[learning]).any():
                raise InputError("This cv divides groups. Give a number of folds, or a GroupKFold.")
    return counts, held_out
