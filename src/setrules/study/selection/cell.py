"""Every measurement of one dataset and classifier, as the rows of named tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats
from setrules.base.posteriors import Posteriors
from setrules.base.seeds import derive_seed
from setrules.compare.outcomes import Nested, Outcome, fixed_outcome, learned_outcomes
from setrules.curves.bootstrap import Resamples
from setrules.curves.exact import threshold_grid
from setrules.rules.draws import row_draws
from setrules.rules.registry import RULES, Rule, get_rule
from setrules.study.selection import diagnostics, measures
from setrules.study.selection.measures import Row
from setrules.study.selection.names import FIXED_RULES, LEARNED_RULES, QUALITY_SIZE, TABLE_2_RULES
from setrules.study.selection.reliability import posterior_quality

_DRAWN_POINTS = 150


@dataclass
class Evaluation:
    """Collects `tables`, and `shapes`: the heldout curves as points for drawing.

    `seed` is the dataset's, so that all its classifiers share draws and resamples.
    """

    rules: Sequence[str]
    parameters: Mapping[str, Mapping[str, float]]
    thresholds: int
    replicates: int
    coverage: float
    confidence: float
    seed: int
    tables: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    shapes: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)

    def run(
        self, posteriors: Mapping[str, Posteriors], learned: Mapping[str, dict[str, NDArray[Any]]]
    ) -> None:
        paper, heldout = posteriors["paper"], posteriors["heldout"]
        resamples = Resamples(len(paper.labels), self.replicates, derive_seed(self.seed, "rows"))
        same_rows = np.array_equal(paper.probabilities, heldout.probabilities)
        fixed_rules = {
            name: get_rule(name).with_parameters(**self.parameters.get(name, {}))
            for name in self.rules
            if name not in LEARNED_RULES
        }
        nested = {name: rule for name, rule in fixed_rules.items() if rule.kind != "utility"}
        resampled: dict[str, dict[str, Floats]] = {}
        for protocol, own in posteriors.items():
            if not resampled or not same_rows:
                draws = row_draws(own.probabilities, self.seed, ids=own.rows)
                fixed = {
                    name: fixed_outcome(rule, own, draws)
                    for name, rule in {"ha": RULES["ha"], **nested}.items()
                }
                resampled = {name: x.resampled_areas(resamples) for name, x in fixed.items()}
            taught = learned_outcomes(own, learned[protocol])
            resampled |= {name: x.resampled_areas(resamples) for name, x in taught.items()}
            found = fixed | taught
            outcomes = {name: found[name] for name in self.rules if name in found}
            for name, outcome in outcomes.items():
                rows = measures.intervals(outcome, resampled[name], fixed["ha"], resampled["ha"])
                self._add("intervals", rows, protocol=protocol, rule=name)
                self._add_curve(protocol, name, outcome)
            self._add_lambdas(protocol, own, learned[protocol])
            if protocol == "paper":
                self._add_diagnostics(own, outcomes, learned[protocol])
            else:
                points = {name: rule for name, rule in fixed_rules.items() if name not in nested}
                self._add_sets(own, outcomes, points, fixed["ha"])
                self._add_classifier(own, fixed_outcome(RULES["chow"], own, draws))

    def _add(self, table: str, rows: Iterable[Row], **keys: str) -> None:
        self.tables[table].extend(keys | row for row in rows)

    def _add_curve(self, protocol: str, name: str, outcome: Outcome) -> None:
        keys = {"protocol": protocol, "rule": name}
        self._add("nauc", [measures.areas(outcome)], **keys)
        self._add("operating_points", [measures.operating_points(outcome)], **keys)
        grid, own = threshold_grid(self.thresholds), outcome.by_threshold
        if isinstance(own, Nested):  # scores such as those of saps lie outside [0, 1]
            finite = own.rows.scores[np.isfinite(own.rows.scores)]
            low, high = min(finite.min(), 0), max(finite.max().round(9), 1)
            grid = low + grid * (high - low)
        points = zip(grid, own.curve.mean_size_at(grid), own.curve.coverage_at(grid), strict=True)
        rows = ({"threshold": t, "mean_size": s, "coverage": c} for t, s, c in points)
        self._add("curves", rows, **keys)
        if protocol == "heldout":
            curve = outcome.curve
            sizes = 1 + np.r_[0, np.geomspace(1e-4, curve.n_classes - 1, _DRAWN_POINTS)]
            self.shapes[name] = (sizes, curve.coverage_at_size(sizes))

    def _add_lambdas(
        self, protocol: str, posteriors: Posteriors, learned: dict[str, NDArray[Any]]
    ) -> None:
        if "pe" in self.rules:
            self._add("lambda_sweep", diagnostics.lambda_sweep(learned), protocol=protocol)
            self._add("lambdas", diagnostics.chosen_lambdas(posteriors, learned), protocol=protocol)

    def _add_diagnostics(
        self, paper: Posteriors, outcomes: dict[str, Outcome], learned: dict[str, NDArray[Any]]
    ) -> None:
        for name, outcome in outcomes.items():
            if name in FIXED_RULES and isinstance(outcome, Nested):
                self._add("grid_steps", diagnostics.grid_steps(outcome.curve), rule=name)
        own_rules = {name: x for name, x in outcomes.items() if name in TABLE_2_RULES}
        self._add("threshold_areas", diagnostics.threshold_areas(own_rules, paper))
        self._add("formula_checks", [diagnostics.formula_checks(paper.probabilities)])
        if "pe_star" in self.rules:
            self._add("pe_star_variants", diagnostics.pe_star_variants(learned))

    def _add_sets(
        self, heldout: Posteriors, outcomes: dict[str, Outcome], points: dict[str, Rule], ha: Nested
    ) -> None:
        labels = heldout.labels
        sets = {name: x.sets_within(QUALITY_SIZE) for name, x in outcomes.items()}
        for name, rule in points.items():
            sets[name] = fixed_outcome(rule, heldout, np.empty(len(labels))).rows.sets_at(0.0)
        for name, (sizes, covered) in sets.items():
            row = measures.set_quality(sizes, covered, labels, ha.curve)
            self._add("set_quality", [row | {"single_point": name in points}], rule=name)
        first_half = row_draws(heldout.probabilities, self.seed, heldout.rows, "halves") < 0.5
        for name, outcome in outcomes.items():
            if isinstance(outcome, Nested):
                rows = measures.guarantees(
                    outcome, heldout, first_half, self.coverage, self.confidence
                )
                self._add("guarantees", rows, rule=name)

    def _add_classifier(self, heldout: Posteriors, chow: Nested) -> None:
        row: Row = {}
        for suffix, values in (("", heldout.probabilities), ("_before", heldout.uncalibrated)):
            row |= {key + suffix: x for key, x in posterior_quality(values, heldout.labels).items()}
        row["calibrated"] = not np.array_equal(heldout.probabilities, heldout.uncalibrated)
        self._add("classifiers", [row | {"notes": " ".join(heldout.notes)}])
        self._add("error_reject", diagnostics.error_against_reject_rate(chow.curve))
