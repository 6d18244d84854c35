"""How often each calibration breaks its limits on one classifier's posteriors.

A test half can exceed a limit that the population meets, so its excess proves little. With the
source `scored`, the scored rows *are* the population: calibration rows are drawn from them with
replacement, and a rule's true rates are counted on all of them, without noise. The rows that were
not drawn show what a user's held-out test would have shown.

The other sources give up exchangeability. `training` calibrates on out-of-fold training rows, and
`groups` on half of the scored groups, to be judged on the other half.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtrc

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.posteriors import Posteriors
from setrules.base.seeds import derive_seed
from setrules.fitting.limits.calibrators import calibrator
from setrules.fitting.limits.problem import (
    CALIBRATIONS,
    MEAN_SIZE,
    LimitProblem,
    TooFewRowsForLimits,
    observed_rates,
    pose,
    rows_behind,
)
from setrules.fitting.limits.rule import untie
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.subsets import Prices
from setrules.study.constraints.settings import Constraints

SOURCES = ("scored", "training", "groups")
BEYOND_NOISE = 0.01  # how often held-out rows may show a clear excess though every limit holds


@dataclass(frozen=True)
class _Pool:
    probabilities: Floats  # without ties
    labels: Ints
    rows: Ints


@dataclass(frozen=True)
class _Draw:
    """Calibration rows, and the scored rows on which their rules are judged."""

    source: str
    repeat: int
    probabilities: Floats
    labels: Ints
    judged: Bools
    held_out: Bools


def run_trials(
    posteriors: Posteriors, groups: Ints, settings: Constraints, seed: int
) -> Iterator[dict[str, Any]]:
    """One record per source of calibration rows, repeat, set of limits and calibration.

    `groups` holds the group of each scored row, such as its speaker.
    """

    def pool(probabilities: Floats, labels: Ints, rows: Ints) -> _Pool:
        return _Pool(untie(probabilities, seed, rows.tolist()), labels, rows)

    scored = pool(posteriors.probabilities, posteriors.labels, posteriors.rows)
    training = pool(
        posteriors.training_probabilities, posteriors.training_labels, posteriors.training_rows
    )
    problems = _problems(posteriors.classes, training, settings)
    top_class = Prices(np.ones(len(posteriors.classes)), 0.0, len(posteriors.classes))
    plain = CalibrationSample(scored.probabilities, scored.labels).rates(top_class)
    for draw in _draws(scored, training, groups, settings, seed):
        probabilities, labels = scored.probabilities[draw.judged], scored.labels[draw.judged]
        path_seed = derive_seed(seed, draw.source, draw.repeat, "path")
        fits = {
            name: calibrator(draw.probabilities, draw.labels, name, settings.confidence, path_seed)
            for name in CALIBRATIONS
        }
        for (name, problem), calibration in product(problems.items(), CALIBRATIONS):
            record = {
                "source": draw.source,
                "limits": name,
                "calibration": calibration,
                "repeat": draw.repeat,
                "rows": len(draw.labels),
                "binds": bool(plain.exceed(problem.limits).any()),
                "error_limit": problem.limits.error,
                "class_error_limit": problem.limits.class_error[0],
                "mean_size_limit": problem.limits.mean_size,
            }
            try:
                prices = fits[calibration](problem)
            except TooFewRowsForLimits:
                yield record | {"outcome": "too_few_rows"}
                continue
            if prices is None:
                yield record | {"outcome": "unmet"}
            else:
                sets = prices.sets(probabilities)
                yield record | _judge(sets, labels, draw.held_out[draw.judged], problem)


def _draws(
    scored: _Pool, training: _Pool, groups: Ints, settings: Constraints, seed: int
) -> Iterator[_Draw]:
    n, names = len(scored.labels), np.unique(groups)
    size, every_row = min(settings.calibration_rows, n), np.ones(n, dtype=bool)
    is_grouped = 2 <= len(names) <= n / 2  # a few repeated rows do not make groups
    for source, repeat in product(SOURCES[: 2 + is_grouped], range(settings.repeats)):
        rng = np.random.default_rng(derive_seed(seed, source, repeat))
        origin, judged = training if source == "training" else scored, every_row
        if source == "scored":
            drawn = rng.integers(n, size=size)
        elif source == "training":
            # No row twice, though it may be in several folds; and some rows must stay held out.
            shuffled = rng.permutation(len(training.rows))
            distinct = shuffled[np.unique(training.rows[shuffled], return_index=True)[1]]
            drawn = rng.permutation(distinct)[: min(size, math.ceil(2 * len(distinct) / 3))]
        else:
            judged = np.isin(groups, rng.permutation(names)[: len(names) // 2])
            drawn = rng.permutation(np.flatnonzero(~judged))[:size]
        held_out = ~np.isin(scored.rows, origin.rows[drawn])
        yield _Draw(
            source, repeat, origin.probabilities[drawn], origin.labels[drawn], judged, held_out
        )


def _problems(
    classes: tuple[str, ...], training: _Pool, settings: Constraints
) -> dict[str, LimitProblem]:
    """No one mean size suits all classifiers, so that limit is set from the training rows."""
    sample, c = CalibrationSample(training.probabilities, training.labels), len(classes)
    weight = max(1.0, sample.error_entries.least_weight(settings.error * len(sample)))
    needed = sample.rates(Prices(np.full(c, weight), 0.0, c)).mean_size
    return {
        "error": pose(classes, error=settings.error),
        "class_error": pose(classes, class_error=settings.class_error),
        "several": pose(
            classes,
            error=settings.error,
            mean_size=min(needed * settings.size_allowance, c),
            rejection=settings.rejection,
        ),
    }


def _judge(sets: Bools, labels: Ints, held_out: Bools, problem: LimitProblem) -> dict[str, Any]:
    rates = observed_rates(sets, labels, problem.rejection_size)
    record = {
        "outcome": "fitted",
        "error": rates.error,
        "worst_class_error": float(np.nanmax(rates.class_error)),
        "mean_size": rates.mean_size,
        "rejection": rates.rejection,
        "broken": bool(rates.exceed(problem.limits).any()),
    }
    if held_out.any():
        exceeded, clearly = excess(sets[held_out], labels[held_out], problem)
        record |= {"exceeded": exceeded, "clearly_exceeded": clearly}
    return record


def excess(sets: Bools, labels: Ints, problem: LimitProblem) -> tuple[bool, bool]:
    """Whether these rows exceed a limit, and whether by more than their own noise explains."""
    rates = observed_rates(sets, labels, problem.rejection_size)
    over = rates.exceed(problem.limits)
    if not over.any():
        return False, False
    limits = problem.limits.as_array()
    rows = rows_behind(labels, sets.shape[1])[over]
    # Sizes are mapped to [0, 1], where no variable has heavier tails than a coin, up to a factor
    # of e (Bentkus 2004). The other rates are binomial.
    is_size = np.flatnonzero(over) == MEAN_SIZE
    seen, allowed = (
        np.where(is_size, (values[over] - 1) / (sets.shape[1] - 1), values[over])
        for values in (rates.as_array(), limits)
    )
    counts = np.floor(seen * rows + 1e-9).astype(int)
    p_values = bdtrc(counts - 1, rows, allowed) * np.where(is_size, np.e, 1)
    return True, bool(p_values.min() * np.isfinite(limits).sum() <= BEYOND_NOISE)
