"""Which map a user gets: the one that they name, or the one that gives the smallest sets."""

import hashlib
import logging
import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputWarning
from setrules.base.names import unknown_name
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.aim import Aim
from setrules.rules.builtin.papers import ha
from setrules.rules.recalibration.learning import Learner
from setrules.rules.recalibration.maps import NO_MAP, Map
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS

logger = logging.getLogger(__name__)

METHODS = ("temperature", "matrix", "shape", "auto")
TOO_FEW_ROWS = "There are too few rows to spare for recalibration, so there is none."

# Of equally good maps the first is taken. `spline` holds `shape`, and rarely does worse.
_CANDIDATES = ("none", "temperature", "matrix", "spline", "spline+matrix")
_FOLDS = 3
_SLOW_CELLS = 200_000  # smaller fits are quick, and a study makes thousands
_LEAST_POSTERIOR = 1e-6  # in the log loss, which one zero would make infinite


@dataclass(frozen=True, eq=False)
class Recalibrator:
    """Fits a map by one of `METHODS`. The map does not depend on the rule that follows it.

    It remembers what it found on each set of rows, so rules and levels that share it share the
    work.
    """

    method: str
    _trials: dict[bytes, list["_Trial"]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise unknown_name("recalibration", str(self.method), METHODS)

    @staticmethod
    def enough_rows(n_classes: int) -> int:
        return min(max(3_000, 1_000_000 // n_classes), 20_000)

    def fit(self, rows: LabelledRows, aim: Aim) -> Map:
        if len(rows) < FEWEST_TUNING_ROWS:
            warnings.warn(TOO_FEW_ROWS, InputWarning, stacklevel=2)
            return NO_MAP
        rows = rows.at_most(self.enough_rows(len(rows.classes)))
        p = rows.probabilities.astype(np.float64, order="C")
        key = hashlib.blake2b(p.tobytes() + rows.labels.tobytes()).digest()
        if key not in self._trials:
            self._trials[key] = _try_maps(self.method, Learner(p, rows.labels), rows)
        trials = self._trials[key]
        if len(trials) == 1:
            return trials[0].map
        if aim.coverage is None and aim.mean_size is None:
            return min(trials, key=lambda trial: trial.log_loss).map
        weights = _nearness(len(rows), aim.level(resolve_rule(ha).scored(rows)))
        return min(trials, key=lambda trial: weights @ trial.log_sizes).map


@dataclass(frozen=True)
class _Trial:
    """A map, and how it did out of fold: `log_sizes[k]` is for the cut that misses k rows."""

    map: Map
    log_loss: float = 0.0
    log_sizes: Floats = field(default_factory=lambda: np.empty(0))


def _try_maps(method: str, learner: Learner, rows: LabelledRows) -> list[_Trial]:
    level = logging.INFO if learner.p.size >= _SLOW_CELLS else logging.DEBUG
    logger.log(level, "Recalibrating on %d rows", len(rows))
    if method != "auto":
        return [_Trial(learner.fit(method))]
    mapped = np.empty((len(_CANDIDATES), *learner.p.shape))
    folds = _folds(rows)
    for fold in range(_FOLDS):
        held = folds == fold
        others = learner.part(~held)
        for name, table in zip(_CANDIDATES, mapped, strict=True):
            logger.log(level, "Trying the map %s, fold %d of %d", name, fold + 1, _FOLDS)
            table[held] = others.fit(name)(learner.p[held])
    trials = []
    for name, table in zip(_CANDIDATES, mapped, strict=True):
        logger.log(level, "Fitting the map %s", name)
        own = table[np.arange(len(rows)), rows.labels]
        log_loss = -np.log(own + _LEAST_POSTERIOR).mean()
        scored = resolve_rule(ha).scored(replace(rows, probabilities=table))
        trials.append(_Trial(learner.fit(name), log_loss, np.log(_sizes(scored))))
    return trials


def _folds(rows: LabelledRows) -> Ints:
    """Groups stay whole if there are enough of them."""
    if rows.groups is not None:
        groups, numbers = np.unique(rows.groups, return_inverse=True)
        if len(groups) >= _FOLDS:
            return numbers % _FOLDS
    return np.arange(len(rows)) % _FOLDS


def _sizes(scored: ScoredRows) -> Floats:
    """The mean size at each true class's score, from the lowest."""
    below = np.searchsorted(np.sort(scored.scores, axis=None), np.sort(scored.true_scores))
    return (scored.scores.size - below) / len(below)


def _nearness(n: int, level: float) -> Floats:
    """A weight for each of n cuts, which is normal in the logarithm of its error rate.

    At 99% the size at the level itself rests on a few rows, and would often pick a worse map.
    """
    errors = np.arange(1, n + 1) / (n + 1)
    return np.exp(-(np.log(errors / max(1 - level, errors[0])) ** 2) / 2) / errors
