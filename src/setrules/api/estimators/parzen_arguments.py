"""`ParzenClassifier`'s arguments, checked and in the form that the procedure takes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.names import some_of, unknown_name
from setrules.inputs.arguments import in_order
from setrules.inputs.keys import checked_keys
from setrules.parzen.densities import scott_sigma
from setrules.parzen.problem import (
    ConstrainedProblem,
    make_problem,
    selective_costs,
    subsets,
)
from setrules.parzen.resampling import learning_sets

MAX_CLASSES = 8  # without a list of options; they have 255 subsets
MAX_OPTIONS = 1000
MAX_SPLITS = MAX_SIGMAS = 100
MAX_REPLICATES = 1000  # of one split
MAX_RESAMPLES = 10_000  # of all splits
MAX_POINTS = 200_000
MAX_COSTS = 60_000_000  # points times options; the solver holds a few arrays of this size
SIGMA_RANGE = 1e-6, 1e6  # times the features' deviation; below it, rounding swamps the kernel
_AROUND_SCOTT = np.geomspace(1 / 4, 4, 13)
_DEFAULT_SIZE = {"holdout": 3, "bootstrap": 10}


def whole(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def checked_replicates(bagging: Any, splits: int) -> int:
    most = min(MAX_REPLICATES, MAX_RESAMPLES // splits)
    return whole("bagging", bagging or 0, 0, most)


def drawn_points(wanted: Any, rows: int, options: int) -> int:
    """The least multiple of the rows that reaches `wanted`."""
    draws = rows * math.ceil(whole("integration_points", wanted, 1, MAX_POINTS) / rows)
    if draws * options > MAX_COSTS:
        raise InputError(
            f"{draws:,} integration points, at least one for each row, times {options} options are "
            f"more than {MAX_COSTS:,}. Use fewer integration_points, rows or options."
        )
    return draws


def class_counts(labels: Ints, classes: NDArray[Any]) -> Ints:
    counts = np.bincount(labels)
    if len(classes) < 2:
        raise InputError(f"y holds one class, {classes.tolist()[0]!r}, and a rule needs two.")
    if (counts < 2).any():
        raise InputError(
            "Each class needs a row to learn from and one to validate on, but there is only one "
            f"of {some_of(map(repr, classes[counts < 2].tolist()))}."
        )
    return counts


def checked_priors(priors: Any, counts: Ints, classes: NDArray[Any]) -> Floats:
    if priors is None:
        return counts / counts.sum()
    if hasattr(priors, "keys"):  # a dict, or a Series such as `value_counts` sorts by size
        names = classes.tolist()
        if set(priors.keys()) != set(names):
            raise InputError(f"priors must be named by the classes {some_of(map(repr, names))}.")
        priors = [dict(priors)[name] for name in names]
    given = _numbers(priors)
    if given.shape != counts.shape or not (given > 0).all() or abs(given.sum() - 1) > 1e-6:
        raise InputError(
            f"priors must be {len(counts)} positive numbers that sum to 1, not {priors!r}."
        )
    return given / given.sum()


def checked_sigmas(sigmas: Any, points: Floats, labels: Ints) -> Floats:
    """The candidates in rising order."""
    deviation = float(points.std()) or 1.0
    least, largest = deviation * np.array(SIGMA_RANGE)
    if sigmas is None:
        scott = scott_sigma(points, labels)  # 0 if each class is one repeated row
        return (scott if scott * _AROUND_SCOTT[0] > least else deviation) * _AROUND_SCOTT
    given = np.unique(_numbers(sigmas))
    if not (0 < len(given) <= MAX_SIGMAS and least <= given[0] <= given[-1] <= largest):
        raise InputError(
            f"sigmas must be 1 to {MAX_SIGMAS} numbers from {least:.2g} to {largest:.2g}, "
            f"not {sigmas!r:.80}."
        )
    return given


def _numbers(values: Any) -> Floats:
    """NaN for anything that is not numbers, so that one message serves for every fault."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def option_masks(options: Any, classes: NDArray[Any], max_indistinct: Any) -> Bools:
    """(options, classes), from lists of class names. A bare name is the set of that class."""
    if options is None:
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"{len(classes)} classes are too many: every subset is an option only up to "
                f"{MAX_CLASSES} classes. List the sets to choose from in `options`, or use "
                "LimitClassifier, which needs no list."
            )
        every = subsets(len(classes))
        # A multiplier rules partial sets out only at the points that it was solved on.
        return every[~selective_costs(every)[2].any(axis=1)] if max_indistinct == 0 else every
    options = list(options) if _is_collection(options) else []
    if not 0 < len(options) <= MAX_OPTIONS:
        raise InputError(f"options must list from 1 to {MAX_OPTIONS:,} sets of classes.")
    column_of = {name: column for column, name in enumerate(classes.tolist())}
    masks = np.zeros((len(options), len(classes)), dtype=bool)
    for mask, option in zip(masks, options, strict=True):
        for name in option if _is_collection(option) else [option]:
            if _is_collection(name) or name not in column_of:
                known = some_of(map(repr, column_of))
                raise InputError(f"An option holds {name!r}, which is none of the classes {known}.")
            if isinstance(name, bool | np.bool_) and classes.dtype != bool:
                raise InputError("An option lists the names of its classes; it is not a mask.")
            mask[column_of[name]] = True
    return masks


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def posed_problem(
    options: Bools,
    classes: NDArray[Any],
    loss: Any,
    constraints: Any,
    max_error: Any,
    max_indistinct: Any,
) -> ConstrainedProblem:
    """The paper's two limits, unless they are None, and then the user's own constraints."""

    def tabulated(costs: Any) -> Any:
        if not callable(costs):
            return in_order(costs, tuple(classes.tolist()), "class")
        sets = [frozenset(classes[option].tolist()) for option in options]
        return [[costs(chosen, truth) for truth in classes.tolist()] for chosen in sets]

    papers_loss, error, indistinct = selective_costs(options)
    limits = {}
    for argument, name, costs, limit in (
        ("max_error", "error", error, max_error),
        ("max_indistinct", "indistinctness", indistinct, max_indistinct),
    ):
        if limit is None:
            continue
        if isinstance(limit, bool) or not isinstance(limit, Real) or not 0 <= float(limit) <= 1:
            raise InputError(f"{argument} must be a share from 0 to 1, or None, not {limit!r}.")
        limits[name] = costs, float(limit)
    if max_error == 0:
        raise InputError(
            "max_error=0 is impossible for any rule that does not reject every row, since a "
            "Parzen estimate rules out no class. Raise the limit."
        )
    if not isinstance(constraints, Mapping | None):
        raise InputError("constraints must be a dict of name to (costs, limit).")
    for name, pair in (constraints or {}).items():
        if name in limits:
            raise InputError(
                f"The constraint {name!r} is also one of the paper's two. Give it another name, "
                "or set max_error or max_indistinct to None."
            )
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        limits[name] = (tabulated(pair[0]), pair[1]) if is_pair else pair
    own_loss = papers_loss if loss is None else tabulated(loss)
    shape = make_problem(own_loss, {}).costs.shape[1:]
    if shape != options.shape:
        raise InputError(
            f"The loss has shape {shape}, but there are {len(options)} options and "
            f"{len(classes)} classes."
        )
    return make_problem(own_loss, limits)


def splits(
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
        return family, whole("The number in cv", size, least, MAX_SPLITS)
    if _is_collection(cv) or hasattr(cv, "split"):
        return None
    return "cv", whole("The number in cv", cv, 2, MAX_SPLITS)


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
    splitter = check_cv(cv)
    whole("The number of splits", splitter.get_n_splits(points, labels, groups), 1, MAX_SPLITS)
    rows = np.arange(len(labels))
    counted = np.array(
        [
            [np.bincount(rows[part], minlength=len(rows)) for part in split]
            for split in splitter.split(points, labels, groups)
        ]
    )
    if not counted.any(axis=2).all() or counted.all(axis=1).any():
        raise InputError("Each split of cv needs rows to learn from and other rows to validate on.")
    if groups is not None:
        for learning, held_out in counted > 0:
            if np.isin(groups[held_out], groups[learning]).any():
                raise InputError("This cv divides groups. Give a number of folds, or a GroupKFold.")
    return counted[:, 0], counted[:, 1] > 0
