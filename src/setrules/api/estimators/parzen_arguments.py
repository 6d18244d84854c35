"""`ParzenClassifier`'s arguments, checked and in the form that the procedure takes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.base.names import some_of
from setrules.inputs.arguments import in_order, is_number
from setrules.parzen.densities import scott_sigma
from setrules.parzen.problem import (
    ConstrainedProblem,
    make_problem,
    selective_costs,
    subsets,
)

MAX_CLASSES = 8  # without a list of options; they have 255 subsets
MAX_OPTIONS = 1000
MAX_SIGMAS = 100
MAX_REPLICATES = 1000  # of one split
MAX_RESAMPLES = 10_000  # of all splits
MAX_POINTS = 200_000
MAX_COSTS = 60_000_000  # points times options; the solver holds a few arrays of this size
SIGMA_RANGE = 1e-6, 1e6  # times the features' deviation; below it, rounding swamps the kernel
_AROUND_SCOTT = np.geomspace(1 / 4, 4, 13)


def whole(name: str, value: Any, least: int, most: int) -> int:
    """The value, if it is a whole number from `least` to `most`."""
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_whole and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def checked_replicates(bagging: Any, splits: int) -> int:
    most = min(MAX_REPLICATES, MAX_RESAMPLES // splits)
    return whole("bagging", bagging or 0, least=0, most=most)


def drawn_points(wanted: Any, rows: int, options: int) -> int:
    """The least multiple of the rows that reaches `wanted`."""
    wanted = whole("integration_points", wanted, least=1, most=MAX_POINTS)
    draws = rows * math.ceil(wanted / rows)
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
        around_scott = scott_sigma(points, labels) * _AROUND_SCOTT
        if around_scott[0] > least:
            return around_scott
        return deviation * _AROUND_SCOTT  # Scott's rule gives 0 if each class is one repeated row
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
        return _default_options(len(classes), max_indistinct)
    options = list(options) if is_collection(options) else []
    if not 0 < len(options) <= MAX_OPTIONS:
        raise InputError(f"options must list from 1 to {MAX_OPTIONS:,} sets of classes.")
    column_of = {name: column for column, name in enumerate(classes.tolist())}
    masks = np.zeros((len(options), len(classes)), dtype=bool)
    for mask, option in zip(masks, options, strict=True):
        names = option if is_collection(option) else [option]
        for name in names:
            if is_collection(name) or name not in column_of:
                known = some_of(map(repr, column_of))
                raise InputError(f"An option holds {name!r}, which is none of the classes {known}.")
            if isinstance(name, bool | np.bool_) and classes.dtype != bool:
                raise InputError("An option lists the names of its classes; it is not a mask.")
            mask[column_of[name]] = True
    return masks


def _default_options(n_classes: int, max_indistinct: Any) -> Bools:
    """Every non-empty set, less the partial sets if none is allowed."""
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"{n_classes} classes are too many: every subset is an option only up to "
            f"{MAX_CLASSES} classes. List the sets to choose from in `options`, or use "
            "LimitClassifier, which needs no list."
        )
    options = subsets(n_classes)
    if max_indistinct != 0:
        return options
    # A multiplier would rule partial sets out only at the points that it was solved on.
    _, _, is_indistinct = selective_costs(options)
    return options[~is_indistinct.any(axis=1)]


def is_collection(value: Any) -> bool:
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
    if max_error is not None:
        limits["error"] = (error, _share("max_error", max_error))
    if max_indistinct is not None:
        limits["indistinctness"] = (indistinct, _share("max_indistinct", max_indistinct))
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
        if isinstance(pair, tuple | list) and len(pair) == 2:
            costs, limit = pair
            limits[name] = (tabulated(costs), limit)
        else:
            limits[name] = pair  # `make_problem` says what is wrong with it
    losses = papers_loss if loss is None else tabulated(loss)
    shape = make_problem(losses, {}).costs.shape[1:]
    if shape != options.shape:
        raise InputError(
            f"The loss has shape {shape}, but there are {len(options)} options and "
            f"{len(classes)} classes."
        )
    return make_problem(losses, limits)


def _share(name: str, value: Any) -> float:
    if not (is_number(value) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a share from 0 to 1, or None, not {value!r}.")
    return float(value)
