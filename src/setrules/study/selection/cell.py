"""What is measured of each rule on one dataset and classifier, as the rows of named tables."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputWarning, TooFewRows
from setrules.base.seeds import derive_seed
from setrules.compare.evaluator import Evaluator, areas
from setrules.curves.bootstrap import Resamples, interval
from setrules.curves.exact import MEAN_SIZES, threshold_grid
from setrules.curves.metrics import Sets, set_metrics
from setrules.curves.outcomes import Nested, Outcome
from setrules.fitting.threshold.target import Target
from setrules.rules.builtin.pe_star import Infeasible
from setrules.rules.draws import Draws
from setrules.rules.registry import resolve_rule
from setrules.rules.rule import Rule
from setrules.study.runner.kept import Kept
from setrules.study.selection import diagnostics, names
from setrules.study.selection.as_published import (
    AS_PUBLISHED,
    Row,
    Tables,
    lambda_rows,
    lambda_sweep,
)

logger = logging.getLogger(__name__)

_DRAWN_POINTS = 150


@dataclass(frozen=True)
class Cell:
    """`seed` is the dataset's, so that all its classifiers share draws and resamples."""

    paper: Evaluator
    heldout: Evaluator
    thresholds: int
    bootstrap: int
    guarantee: dict[str, float]
    seed: int
    _ha_resampled: dict[int, dict[str, Floats]] = field(default_factory=dict)

    def measure_each(
        self, choices: list[dict[str, Any]], kept: Kept, files: list[Path], **by_need: list[Path]
    ) -> dict[str, Any]:
        """The rows came from `files`, and what only some rules need from those in `by_need`."""
        measured = {}
        for number, choice in enumerate(choices, start=1):
            rule = resolve_rule(**choice, seed=self.seed)
            logger.info("Rule %d of %d: %s", number, len(choices), rule.name)
            needed = [path for need in by_need if need in rule.needs for path in by_need[need]]
            measure = partial(self.measure, rule)
            measured[rule.name] = kept.value(measure, choice, *files, *needed, code=rule.module)
        return measured

    def measure(self, rule: Rule) -> dict[str, Any]:
        """The rule's tables under each protocol, and the `shape` of its heldout curve."""
        if not rule.has_threshold:
            quality = self._set_quality(self.heldout.only_sets(rule), single_point=True)
            return {"heldout": {"set_quality": [quality]}}
        outcome = self.heldout.outcome(rule)
        tables = self._curve_tables(self.heldout, outcome)
        paper = self._under_paper_protocol(rule, outcome, tables)
        sets = self.heldout.sets_within(outcome, names.QUALITY_SIZE)
        heldout = tables | {"set_quality": [self._set_quality(sets, single_point=False)]}
        if isinstance(outcome, Nested):
            heldout["guarantees"] = list(self._guarantees(outcome))
        if "lambda_sweep" in paper:
            # This sweep only measures what hindsight is worth. It sets no lambda.
            same = self._same_rows_in_any_order
            sweep = paper["lambda_sweep"] if same else lambda_sweep(self.heldout.rows)
            heldout |= {"lambda_sweep": sweep, "lambdas": lambda_rows(outcome.tuned["lambdas"])}
        if "pe_star_variants" in paper:
            heldout["pe_star_readings"] = list(self._pe_star_readings(rule, outcome))
        sizes = 1 + np.r_[0, np.geomspace(1e-4, outcome.curve.n_classes - 1, _DRAWN_POINTS)]
        if not isinstance(outcome, Nested):  # its few corners are sharp
            sizes = np.union1d(sizes, outcome.curve.points[0])
        shape = (sizes, outcome.curve.coverage_at_size(sizes))
        return {"paper": paper, "heldout": heldout, "shape": shape}

    def _pe_star_readings(self, rule: Rule, as_set: Outcome) -> Iterator[Row]:
        """PE*'s held-out area for each choice of what an empty interval of lambdas gives."""
        for choice in get_args(Infeasible):
            other = rule.with_parameters(infeasible=choice)
            own = as_set if other.parameters == rule.parameters else self.heldout.outcome(other)
            yield {"infeasible": choice, "nauc": float(own.curve.nauc)}

    def _under_paper_protocol(self, rule: Rule, heldout: Outcome, heldout_tables: Tables) -> Tables:
        if rule.name in AS_PUBLISHED:
            outcome, tables = AS_PUBLISHED[rule.name](rule, self.paper)
            tables |= self._curve_tables(self.paper, outcome)
        elif rule.learns:
            return {}
        elif self._same_rows_in_any_order:
            logger.info("Both protocols score the same rows, so they share the figures")
            outcome, tables = heldout, dict(heldout_tables)
        else:
            outcome = self.paper.outcome(rule)
            tables = self._curve_tables(self.paper, outcome)
        if rule.name in names.FIXED_RULES and isinstance(outcome, Nested):
            tables["grid_steps"] = list(diagnostics.grid_steps(outcome.curve))
        if rule.name in names.TABLE_2_RULES:
            tables["threshold_areas"] = [diagnostics.threshold_area(outcome)]
        return tables

    @cached_property
    def _same_rows(self) -> bool:
        return np.array_equal(self.paper.rows.probabilities, self.heldout.rows.probabilities)

    @cached_property
    def _same_rows_in_any_order(self) -> bool:
        paper, heldout = self.paper.rows, self.heldout.rows
        assert paper.ids is not None and heldout.ids is not None
        places = np.searchsorted(paper.ids, heldout.ids)
        return np.array_equal(paper.probabilities[places], heldout.probabilities)

    @cached_property
    def _resamples(self) -> Resamples:
        return Resamples(len(self.heldout.rows), self.bootstrap, derive_seed(self.seed, "rows"))

    def _curve_tables(self, evaluator: Evaluator, outcome: Outcome) -> Tables:
        curve, columns = outcome.curve, names.COVERAGE_COLUMNS + names.SIZE_COLUMNS
        points = [*curve.coverage_at_size(MEAN_SIZES), *curve.size_at_coverage(names.COVERAGES)]
        return {
            "nauc": [{"accuracy": curve.accuracy, **areas(outcome)}],
            "intervals": list(
                self._intervals(self.heldout if self._same_rows else evaluator, outcome)
            ),
            "operating_points": [dict(zip(columns, points, strict=True))],
            "curves": [self._on_grid(outcome.by_threshold)],
        }

    def _intervals(self, evaluator: Evaluator, outcome: Outcome) -> Iterator[Row]:
        """Each area and its difference from `ha`'s, with 95% intervals from the same resamples."""
        if id(evaluator) not in self._ha_resampled:
            self._ha_resampled[id(evaluator)] = evaluator.ha.resampled_areas(self._resamples)
        values, ha_values = areas(outcome), areas(evaluator.ha)
        for area, samples in outcome.resampled_areas(self._resamples).items():
            low, high = interval(samples)
            differences = interval(samples - self._ha_resampled[id(evaluator)].get(area, np.nan))
            yield {
                "area": area,
                "value": values[area],
                "low": low,
                "high": high,
                "difference_from_ha": round(values[area] - ha_values[area], 12),
                "difference_low": round(differences[0], 12),
                "difference_high": round(differences[1], 12),
            }

    def _on_grid(self, outcome: Outcome) -> Row:
        """The curve on the grid of thresholds, with a column in each value."""
        grid, curve = threshold_grid(self.thresholds), outcome.curve
        if isinstance(outcome, Nested):  # scores such as those of saps lie outside [0, 1]
            finite = outcome.rows.scores[np.isfinite(outcome.rows.scores)]
            low, high = finite.min(initial=0), finite.max(initial=1).round(9)
            grid = low + grid * (high - low)
        sizes, coverages = curve.mean_size_at(grid), curve.coverage_at(grid)
        return {"threshold": grid, "mean_size": sizes, "coverage": coverages}

    def _set_quality(self, sets: Sets, single_point: bool) -> Row:
        """The metrics of one operating point, beside what `ha` covers at the same mean size."""
        metrics = set_metrics(sets)
        ha_coverage = self.heldout.ha.curve.coverage_at_size(metrics["mean_size"])
        return metrics | {"ha_coverage": ha_coverage, "single_point": single_point}

    def _guarantees(self, outcome: Nested) -> Iterator[Row]:
        """Set the cut on each half of the scored rows, and measure the sets of the other half."""
        rows, level = self.heldout.rows, self.guarantee["coverage"]
        half = Draws(self.seed).of(rows.probabilities, rows.ids, "halves") < 0.5
        goals = {
            "marginal": Target(coverage=level),
            "confident": Target(coverage=level, confidence=self.guarantee["confidence"]),
            "per class": Target(coverage=level, per_class=True),
        }
        for name, goal in goals.items():
            row = {"guarantee": name, "level": level}
            try:
                with warnings.catch_warnings(action="ignore", category=InputWarning):
                    sets = self.heldout.calibrated(outcome, goal, (half, ~half))
            except TooFewRows as refusal:
                yield row | {"coverage": np.nan, "note": str(refusal)}
            else:
                yield row | set_metrics(sets) | {"note": ""}
