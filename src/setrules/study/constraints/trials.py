"""How often each calibration breaks its limits on one classifier's posteriors.

A test half can exceed a limit that the population meets, so its excess proves little. With the
source `scored`, the scored rows *are* the population: calibration rows are drawn from them with
replacement, and a rule's true rates are counted on all of them, without noise. The rows that were
not drawn show what a user's held-out test would have shown.

The other sources give up exchangeability. `training` calibrates on out-of-fold training rows, and
`groups` on half of the scored groups, to be judged on the other half.
"""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import bdtrc

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import TooFewRows
from setrules.base.posteriors import Posteriors, RowsOf
from setrules.base.seeds import derive_seed
from setrules.curves.ranking import row_blocks
from setrules.fitting.limits.problem import (
    MEAN_SIZE,
    LimitProblem,
    observed_rates,
    pose,
    rows_behind,
)
from setrules.fitting.limits.rule import untie
from setrules.fitting.limits.sample import CalibrationSample
from setrules.fitting.limits.solvers import Fit, calibrator
from setrules.fitting.limits.subsets import FLOOR, Prices
from setrules.rules.draws import Draws
from setrules.rules.recalibration.learning import Learner
from setrules.study.constraints.settings import Constraints

WAYS_OF_FITTING = ("plugin", "recalibrated", "empirical", "certified")
SOURCES = ("scored", "training", "groups")
BEYOND_NOISE = 0.01  # how often held-out rows may show a clear excess though every limit holds


def run_trials(
    posteriors: Posteriors, groups: Ints, settings: Constraints, seed: int
) -> Iterator[dict[str, Any]]:
    """One record per source of calibration rows, repeat, set of limits and calibration.

    `groups` holds the group of each scored row, such as its speaker.
    """
    untied = untie(posteriors.probabilities, Draws(seed), posteriors.rows.tolist())
    scored, c = CalibrationSample(untied, posteriors.labels), len(posteriors.classes)
    training: Any = posteriors.training_probabilities
    if isinstance(training, RowsOf):  # they are the scored rows, each as often as any other
        training, sample = replace(training, table=untied), scored
    else:
        training = untie(training, Draws(seed), posteriors.training_rows.tolist())
        sample = CalibrationSample(training, posteriors.training_labels)
    data = replace(posteriors, probabilities=untied, training_probabilities=training)
    problems = _problems(sample, data.classes, settings)
    plain = scored.rates(Prices(np.ones(c), 0.0, c))
    is_calibrated = not np.allclose(posteriors.probabilities, posteriors.uncalibrated)
    is_grouped = 2 <= len(np.unique(groups)) <= len(groups) / 2  # a few repeated rows are no groups
    for source, repeat in product(SOURCES if is_grouped else SOURCES[:2], range(settings.repeats)):
        logging.getLogger(__name__).info("Sample %d of the source %s", repeat + 1, source)
        rng = np.random.default_rng(derive_seed(seed, source, repeat))
        drawn, drawn_labels, judged, held_out = _draw(data, groups, source, settings, rng)
        path_seed, labels = derive_seed(seed, source, repeat, "path"), data.labels[judged]
        fits = _fits(
            drawn, drawn_labels, data.probabilities[judged], settings.confidence, path_seed
        )
        for (name, problem), calibration in product(problems.items(), WAYS_OF_FITTING):
            fit, probabilities = fits[calibration]
            record = {
                "calibrated": is_calibrated,
                "source": source,
                "limits": name,
                "calibration": calibration,
                "repeat": repeat,
                "rows": len(drawn),
                "binds": bool(plain.exceed(problem.limits).any()),
                "error_limit": problem.limits.error,
                "class_error_limit": problem.limits.class_error[0],
                "mean_size_limit": problem.limits.mean_size,
            }
            try:
                prices = fit(problem)
            except TooFewRows:
                yield record | {"outcome": "too_few_rows"}
                continue
            if prices is None:
                yield record | {"outcome": "unmet"}
            else:
                sets = _in_blocks(prices.sets, probabilities)
                yield record | _judge(sets, labels, held_out, problem)


def _fits(
    drawn: Floats, labels: Ints, judged: Floats, confidence: float, seed: int
) -> dict[str, tuple[Fit, Floats]]:
    """Each calibration on the drawn rows, and the judged rows' posteriors as its rules take them.

    `recalibrated` is the plug-in after the library's temperature, fitted on its rivals' labels.
    """
    fits = {
        name: (calibrator(drawn, labels, name, confidence, seed), judged)
        for name in ("plugin", "empirical", "certified")
    }
    temper = Learner(drawn, labels).fit("temperature")
    plugin = calibrator(np.maximum(temper(drawn), FLOOR), labels, "plugin", confidence, seed)
    return fits | {"recalibrated": (plugin, np.maximum(temper(judged), FLOOR))}


def _in_blocks(of_rows: Callable[[Floats], Any], table: Floats) -> Any:
    """`of_rows(table)`, with its intermediate tables small enough for the processor's cache."""
    return np.concatenate([of_rows(table[rows]) for rows in row_blocks(table)])


def _draw(
    data: Posteriors, groups: Ints, source: str, settings: Constraints, rng: np.random.Generator
) -> tuple[Floats, Ints, Bools, Bools]:
    """Calibration rows and labels, the scored rows that judge them, and which are held out."""
    probabilities, labels, rows = data.probabilities, data.labels, data.rows
    size, judged = min(settings.calibration_rows, len(rows)), np.ones(len(rows), dtype=bool)
    if source == "scored":
        drawn = rng.integers(len(rows), size=size)
    elif source == "training":
        probabilities, labels = data.training_probabilities, data.training_labels
        rows = data.training_rows
        # No row twice, though it may be in several folds; and some rows must stay held out.
        shuffled = rng.permutation(len(rows))
        distinct = shuffled[np.unique(rows[shuffled], return_index=True)[1]]
        drawn = rng.permutation(distinct)[: min(size, math.ceil(2 * len(distinct) / 3))]
    else:
        names = rng.permutation(np.unique(groups))
        judged = np.isin(groups, names[: len(names) // 2])
        drawn = rng.permutation(np.flatnonzero(~judged))[:size]
    return probabilities[drawn], labels[drawn], judged, ~np.isin(data.rows[judged], rows[drawn])


def _problems(
    sample: CalibrationSample, classes: tuple[str, ...], settings: Constraints
) -> dict[str, LimitProblem]:
    """No one mean size suits all classifiers, so that limit is set from the training rows."""
    c = len(classes)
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
