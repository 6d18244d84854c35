"""Testing on the data whether a table of probabilities and its labels belong together.

Two faults are sought: columns in another order than the classes, and rows that tell nothing about
their labels although the probabilities claim to. Both tests use the covariance between a column
and its class, not the top class, since a good model of a rare event may always favour one class.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.names import some_of

_LEAST_ROWS = 30
_SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 200_000
_MOST_CLASSES_TO_MATCH = 200  # with more, the sample has too few rows of each

# Another order fits far better if it adds this much to the probability of a row's label ...
_LEAST_GAIN = 0.1
# ... and if the evidence for that gain, and for a gain in covariance, is at least this.
_EVIDENCE_OF_GAIN = 9.0
_EVIDENCE_OF_COVARIANCE = 5.0
# A rare class has few rows to show a covariance, but exchanging its column gains nearly 1.
_STRIKING_GAIN = 0.8
_EVIDENCE_BESIDE_STRIKING_GAIN = 2.0

# A model that claims to explain less of the labels' variance is weak, and is left alone.
_LEAST_CLAIM = 0.05
# An overconfident model still delivers this share of the covariance that it claims.
_LEAST_DELIVERED = 0.25
# One near chance may deliver less, but it also claims less. To be sure, the share that is asked of
# a model is this much of the share of the labels' variance that it claims.
_SURELY_DELIVERED = 0.3


def misalignment(
    probabilities: Floats, labels: Ints, classes: Sequence[object], *, if_sure: bool = False
) -> str | None:
    """Why the labels cannot be those of these rows and columns, or None if they may be.

    `labels` are columns of the (n, c) probabilities. Labels of c or more are ignored. A refusal
    asks `if_sure`, which also lets pass a model that is near chance and far too confident.
    """
    probabilities, labels = _sample(probabilities, labels)
    if len(labels) < _LEAST_ROWS:
        return None
    order = better_order(probabilities, labels, classes)
    if order is not None:
        names = some_of((repr(str(classes[k])) for k in np.argsort(order)), most=20)
        before = probabilities[np.arange(len(labels)), labels].mean()
        after = probabilities[np.arange(len(labels)), order[labels]].mean()
        return (
            f"The columns fit the labels far better in the order {names}: a row's label then has "
            f"a mean probability of {after:.2f}, and now it has {before:.2f}."
        )
    if _say_nothing(probabilities, labels, if_sure):
        return (
            "The probabilities say nothing about the labels: they fit them no better than they "
            "would in shuffled rows. Are rows and labels in the same order?"
        )
    return None


def better_order(probabilities: Floats, labels: Ints, classes: Sequence[object]) -> Ints | None:
    """The column that each class seems to have, if that fits far better than its own."""
    probabilities, labels = _sample(probabilities, labels)
    if len(labels) < _LEAST_ROWS:
        return None
    centred = probabilities - probabilities.mean(axis=0)
    # Many tools sort their classes as text, which puts 10 before 2.
    candidates: list[Ints] = [np.argsort(np.argsort([str(name) for name in classes]))]
    if len(classes) == 2:
        candidates = [np.array([1, 0])]
    elif len(classes) <= _MOST_CLASSES_TO_MATCH:
        candidates.append(_supported_cycles(centred, labels, _best_match(centred, labels)))

    best_order = None
    best_gain = 0.0
    for order in candidates:
        gains = _gains(probabilities, labels, order)
        if _evidence(gains) < _EVIDENCE_OF_GAIN or gains.mean() < _LEAST_GAIN:
            continue
        # Class shares that differ from the model's also give a gain, but none in covariance.
        needed = _EVIDENCE_OF_COVARIANCE
        if gains.mean() >= _STRIKING_GAIN:
            needed = _EVIDENCE_BESIDE_STRIKING_GAIN
        if _evidence(_gains(centred, labels, order)) >= needed and gains.sum() > best_gain:
            best_order = order
            best_gain = gains.sum()
    return best_order


def _sample(probabilities: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Rows that have a class. They are drawn at random, since labels may come in a pattern."""
    width = probabilities.shape[1]
    rows = np.flatnonzero(labels < width)
    size = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // width, 2 * _LEAST_ROWS))
    if len(rows) > size:
        rows = np.random.default_rng(0).choice(rows, size, replace=False)
    return probabilities[rows].astype(np.float64, copy=False), labels[rows]


def _gains(values: Floats, labels: Ints, order: Ints) -> Floats:
    """For each row whose class moves to another column, what its label's value gains."""
    rows = np.flatnonzero(order[labels] != labels)
    return values[rows, order[labels[rows]]] - values[rows, labels[rows]]


def _evidence(gains: Floats) -> float:
    """Gains that are as often negative as positive reach e with a chance below exp(-e)."""
    if gains.sum() <= 1e-9:
        return 0.0
    return float(gains.sum() ** 2 / (2 * np.square(gains).sum()))


def _best_match(centred: Floats, labels: Ints) -> Ints:
    """A column for each class. The pairs with the highest correlation choose first."""
    width = centred.shape[1]
    sums = np.zeros((width, width))
    by_label = np.argsort(labels, kind="stable")
    present, starts, counts = np.unique(labels[by_label], return_index=True, return_counts=True)
    sums[present] = np.add.reduceat(centred[by_label], starts) / np.sqrt(counts)[:, None]
    correlations = sums / np.sqrt(np.einsum("ij,ij->j", centred, centred) + 1e-12)

    order = np.arange(width)
    open_classes = np.arange(width)
    open_columns = np.arange(width)
    while len(open_classes):
        table = correlations[np.ix_(open_classes, open_columns)]
        choice = table.argmax(axis=1)
        is_mutual = table.argmax(axis=0)[choice] == np.arange(len(choice))
        order[open_classes[is_mutual]] = open_columns[choice[is_mutual]]
        open_classes = open_classes[~is_mutual]
        open_columns = np.delete(open_columns, choice[is_mutual])
    return order


def _supported_cycles(centred: Floats, labels: Ints, order: Ints) -> Ints:
    """The order without the exchanges that a search among so many would find by chance."""
    supported = np.arange(len(order))
    for cycle in _cycles(order):
        exchange = np.arange(len(order))
        exchange[cycle] = order[cycle]
        cycles_of_this_length = math.perm(len(order), len(cycle)) // len(cycle)
        by_chance = math.log(cycles_of_this_length)
        if _evidence(_gains(centred, labels, exchange)) >= by_chance + _EVIDENCE_OF_COVARIANCE:
            supported[cycle] = order[cycle]
    return supported


def _cycles(order: Ints) -> Iterator[list[int]]:
    """The groups of classes that take each other's columns."""
    moves = {start: end for start, end in enumerate(order.tolist()) if start != end}
    while moves:
        cycle = [min(moves)]
        while moves[cycle[-1]] != cycle[0]:
            cycle.append(moves[cycle[-1]])
        for member in cycle:
            del moves[member]
        yield cycle


def _say_nothing(probabilities: Floats, labels: Ints, if_sure: bool) -> bool:
    """Whether the covariance with the labels may be 0, and is surely far below the claimed one.

    If probabilities are calibrated, a column's covariance with its class equals its variance.
    """
    rows, width = probabilities.shape
    means = probabilities.mean(axis=0)
    centred = probabilities - means
    squares = np.square(centred)
    variances = squares.mean(axis=0)
    shares = np.bincount(labels, minlength=width) / rows
    label_variances = shares * (1 - shares)
    # A class that is rarer than the model expects cannot show all that the model claims.
    attainable = np.minimum(1, label_variances / np.maximum(means * (1 - means), 1e-12))
    claimed = attainable @ variances
    if claimed <= _LEAST_CLAIM * label_variances.sum():
        return False

    observed = centred[np.arange(rows), labels].mean()
    variance_if_shuffled = max(shares @ variances - np.var(centred @ shares), 0)
    # A few rows decide the covariance of a rare class, so it varies more if there is one.
    skew = max(attainable @ np.einsum("ij,ij->j", squares, centred) / rows, 0)
    variance_if_aligned = variance_if_shuffled + _LEAST_DELIVERED * skew
    may_be_zero = observed < 2 * math.sqrt(variance_if_shuffled / rows)
    upper_bound = observed + 3 * math.sqrt(variance_if_aligned / rows)
    delivered = _LEAST_DELIVERED
    if if_sure:
        delivered = _SURELY_DELIVERED * min(claimed / label_variances.sum(), 1)
    return bool(may_be_zero and upper_bound < delivered * claimed)
