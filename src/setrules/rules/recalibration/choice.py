"""Which map a user gets: the one that they name, or the one that gives the smallest sets."""

import hashlib
import logging
from dataclasses import dataclass, field, replace

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import warn
from setrules.base.names import unknown_name
from setrules.base.splits import count_groups, fold_masks
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.aim import Aim
from setrules.rules.builtin.papers import ha
from setrules.rules.recalibration.learning import Learner
from setrules.rules.recalibration.maps import NO_MAP, Map
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS
from setrules.rules.scorer import scorer

logger = logging.getLogger(__name__)

METHODS = ("temperature", "matrix", "shape", "auto", "none")
TOO_FEW_ROWS = "There are too few rows to spare for recalibration, so there is none."

# Of equally good maps the first is taken. `spline` holds `shape`, and rarely does worse.
_CANDIDATES = ("none", "temperature", "matrix", "spline", "spline+matrix")
_FOLDS = 3
_SLOW_CELLS = 200_000  # smaller fits are quick, and a study makes thousands
_LEAST_POSTERIOR = 1e-6  # in the log loss, which one zero would make infinite
_EQUAL_LOSSES = 1e-6  # a smaller gap may be rounding, which differs between processors
# For cross-fitting: what a map must gain in mean log size, and the least (n + 1)(1 - level).
_HEAD_START = 0.01
_FEWEST_ERRORS = 1.5


@dataclass(frozen=True)
class CrossFit:
    """A map, and posteriors from which a cut can be set without sparing any row for the map.

    Attributes
    ----------
    map : fitted on the rows of all folds, for use on new rows.
    probabilities : (n, c), each row as mapped by a fit on the other folds.
    folds : (n,), the fold of each row.
    chosen_among_several : a map won a comparison on these rows, which flatters its scores.
    """

    map: Map
    probabilities: Floats
    folds: Ints
    chosen_among_several: bool


@dataclass(frozen=True)
class _Trial:
    """A map, its fits without each fold, and how these did on their folds.

    `log_sizes[k]` is the logarithm of `ha`'s mean set size at the cut that misses k rows.
    """

    map: Map
    fold_maps: list[Map]
    log_loss: float
    log_sizes: Floats


@dataclass(frozen=True, eq=False)
class Recalibrator:
    """Fits a map by one of `METHODS`. The map does not depend on the rule that follows it.

    "auto" cross-validates five maps in three folds. Let s_k be the mean size of `ha`'s sets at
    the cut that misses k of the n rows, e_k = (k + 1) / (n + 1), and a = 1 - level. It takes the
    map with the least

        sum_k w_k ln s_k / sum_k w_k,   where w_k = exp(-ln(e_k / a)^2 / 2) / e_k.

    The size at the level alone rests on few rows, and would often pick a worse map. Without a
    level or a mean size to aim at, it takes the least log loss.

    It remembers its trials on each set of rows, so rules and levels that share it share the work.
    """

    method: str
    _trials: dict[bytes, list[_Trial]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise unknown_name("recalibration", str(self.method), METHODS)

    @staticmethod
    def enough_rows(n_classes: int) -> int:
        """The number of rows beyond which more cost time and change a map little."""
        return min(max(3_000, 1_000_000 // n_classes), 20_000)

    def fit(self, rows: LabelledRows, aim: Aim) -> Map:
        """The map that these rows teach. They must then not set the cut."""
        if self.method == "none":
            return NO_MAP
        if len(rows) < FEWEST_TUNING_ROWS:
            warn(TOO_FEW_ROWS)
            return NO_MAP
        rows = rows.at_most(self.enough_rows(len(rows.classes)))
        if self.method != "auto":
            p = rows.probabilities.astype(np.float64, order="C")
            return Learner(p, rows.labels).fit(self.method)
        trials = self._trials_on(rows, _folds(rows))
        return _best(trials, rows, aim, head_start=0).map

    def cross_fit(self, rows: LabelledRows, aim: Aim) -> CrossFit:
        """Let every row both teach the map and, out of fold, set the cut."""
        folds = _folds(rows)
        if self.method == "none" or _too_few_to_cross_fit(rows, aim):
            return CrossFit(NO_MAP, rows.probabilities, folds, chosen_among_several=False)
        taught = _spread_over_folds(folds, self.enough_rows(len(rows.classes)))
        teaching = rows.take(taught)
        trials = self._trials_on(teaching, folds[taught])
        best = _best(trials, teaching, aim, head_start=_HEAD_START)
        if best.map == NO_MAP:
            return CrossFit(NO_MAP, rows.probabilities, folds, chosen_among_several=False)
        mapped = _out_of_fold(best.fold_maps, rows.probabilities, folds)
        return CrossFit(best.map, mapped, folds, chosen_among_several=len(trials) > 1)

    def _trials_on(self, rows: LabelledRows, folds: Ints) -> list[_Trial]:
        p = rows.probabilities.astype(np.float64, order="C")
        key = hashlib.blake2b(p.tobytes() + rows.labels.tobytes() + folds.tobytes()).digest()
        if key not in self._trials:
            names = _CANDIDATES if self.method == "auto" else (self.method,)
            self._trials[key] = _try_maps(names, replace(rows, probabilities=p), folds)
        return self._trials[key]


def _try_maps(names: tuple[str, ...], rows: LabelledRows, folds: Ints) -> list[_Trial]:
    p = rows.probabilities
    level = logging.INFO if p.size >= _SLOW_CELLS else logging.DEBUG
    logger.log(level, "Recalibrating on %d rows", len(rows))
    learner = Learner(p, rows.labels)
    fold_maps: dict[str, list[Map]] = {name: [] for name in names}
    for fold in range(_FOLDS):
        others = learner.part(folds != fold)
        for name in names:
            logger.log(level, "Trying the map %s, fold %d of %d", name, fold + 1, _FOLDS)
            fold_maps[name].append(others.fit(name))
    trials = []
    for name in names:
        logger.log(level, "Fitting the map %s", name)
        mapped = _out_of_fold(fold_maps[name], p, folds)
        of_true_class = mapped[np.arange(len(rows)), rows.labels]
        scored = scorer(resolve_rule(ha)).scored(replace(rows, probabilities=mapped))
        trial = _Trial(
            map=learner.fit(name),
            fold_maps=fold_maps[name],
            log_loss=-np.log(of_true_class + _LEAST_POSTERIOR).mean(),
            log_sizes=np.log(_sizes(scored)),
        )
        trials.append(trial)
    return trials


def _best(trials: list[_Trial], rows: LabelledRows, aim: Aim, head_start: float) -> _Trial:
    """The first trial with the least loss. No map gets `head_start` off its mean log size."""
    if aim.coverage is None and aim.mean_size is None:
        losses = np.array([trial.log_loss for trial in trials])
    else:
        weights = _nearness(len(rows), aim.level(scorer(resolve_rule(ha)).scored(rows)))
        losses = np.array([weights @ trial.log_sizes for trial in trials]) / weights.sum()
        losses[[trial.map == NO_MAP for trial in trials]] -= head_start
    return trials[np.flatnonzero(losses <= losses.min() + _EQUAL_LOSSES)[0]]


def _out_of_fold(fold_maps: list[Map], p: Floats, folds: Ints) -> Floats:
    mapped = np.empty(p.shape)
    for fold, fold_map in enumerate(fold_maps):
        mapped[folds == fold] = fold_map(p[folds == fold])
    return mapped


def _folds(rows: LabelledRows) -> Ints:
    """The fold of each row. Groups stay whole if there are enough of them.

    They are dealt at random, since the labels of a file may run 0, 1, 2, 0, 1, 2.
    """
    groups = rows.groups if count_groups(len(rows), rows.groups) >= _FOLDS else None
    return np.argmax(list(fold_masks(len(rows), seed=0, groups=groups, folds=_FOLDS)), axis=0)


def _spread_over_folds(folds: Ints, most: int) -> Ints:
    """At most so many rows, evenly spaced within each fold."""
    count = min(most, len(folds))
    by_fold = np.argsort(folds, kind="stable")
    return np.sort(by_fold[np.arange(count) * len(folds) // count])


def _too_few_to_cross_fit(rows: LabelledRows, aim: Aim) -> bool:
    """Whether there is too little to learn from, or the cut would rest on the lowest score."""
    independent = count_groups(len(rows), rows.groups)
    if len(rows) < FEWEST_TUNING_ROWS or independent < _FOLDS:
        return True
    if aim.coverage is None:
        return False
    return round((independent + 1) * (1 - aim.coverage), 9) < _FEWEST_ERRORS


def _sizes(scored: ScoredRows) -> Floats:
    """The mean size at each true class's score, from the lowest."""
    below = np.searchsorted(np.sort(scored.scores, axis=None), np.sort(scored.true_scores))
    return (scored.scores.size - below) / len(below)


def _nearness(n: int, level: float) -> Floats:
    """The weights w_k of `Recalibrator`, which are normal in the logarithm of the error rate."""
    errors = np.arange(1, n + 1) / (n + 1)
    return np.exp(-(np.log(errors / max(1 - level, errors[0])) ** 2) / 2) / errors
