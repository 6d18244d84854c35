"""Ranking several rules on one table of posteriors: by mean size at each level, and by area."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.seeds import derive_seed
from setrules.base.splits import count_groups
from setrules.compare.best import Criterion, Ranking, best_rule, by_area, by_size, no_leader
from setrules.compare.measurer import Measurement, Measurer, Result
from setrules.compare.sizes import SizeAtCoverage, level_of
from setrules.curves.bootstrap import Resamples, interval
from setrules.curves.normal_limit import normal_noise
from setrules.fitting.threshold.target import Target
from setrules.rules.registry import are_same
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule

logger = logging.getLogger(__name__)

MOST_RESAMPLED_CELLS = 50_000
MARGIN = 0.01
_MANY_EMPTY = 0.005  # from this share of empty sets on, a verdict mentions them

Sizes = dict[str, SizeAtCoverage]  # by rule, at one level
_Measurements = Mapping[str, Measurement]  # by rule


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The rules, what measures them, and the settings of the test for the best."""

    rules: Sequence[Rule]
    measurer: Measurer
    replicates: int
    margin: float = MARGIN

    def run(self, title: str = "Comparing") -> tuple[Result, list[Sizes]]:
        """What `compare_rules` returns, with each `curve`, and the rules' sizes at each target.

        The `title` begins each message of progress.
        """
        resamples = self._resamples()
        figures, measurements = self._measure_rules(resamples, title)
        targets = self.measurer.targets
        sizes = [_sizes_at(position, measurements) for position in range(len(targets))]

        replicates = {name: measured.area_spread for name, measured in measurements.items()}
        if resamples is None:
            replicates = self._normal_area_replicates(measurements)
        area_ranking = self._rank_by_area(figures, replicates)
        size_rankings = [
            self._rank_by_size(figures, position, at_target)
            for position, at_target in enumerate(sizes)
        ]
        # The first level that has rows enough decides the ranks, or else the area does.
        deciding = next((ranking for ranking in size_rankings if ranking.standings), area_ranking)
        for name, standing in deciding.standings.items():
            figures[name].update(standing)

        result = self._description(resamples)
        result["best"] = deciding.best
        if size_rankings:
            result["best_by_area"] = area_ranking.best
            result["best_by_coverage"] = [ranking.best for ranking in size_rankings]
        result["rules"] = _with_figures_of_twins(figures)
        return result, sizes

    def size_criterion(self, target: Target, sizes: Collection[SizeAtCoverage]) -> Criterion:
        return by_size(level_of(target), margin=self.margin, sizes=sizes, unit=self.measurer.unit)

    def size_replicates(self, sizes: Sequence[SizeAtCoverage]) -> tuple[Floats, Floats]:
        """Minus the logarithms of k sizes on these rows, and paired replicates (k, b) of those.

        On that scale higher is better, and a margin is a share of the size.
        """
        values = -np.log([size.size for size in sizes])
        noise = self._normal_noise([size.influences for size in sizes])
        return values, values[:, None] - noise

    def _resamples(self) -> Resamples | None:
        """The bootstrap's resamples, or None if its normal limit is to stand in for them."""
        is_large = self._rows.probabilities.size > MOST_RESAMPLED_CELLS
        if is_large and all(rule.nested for rule in self.rules):
            return None
        return Resamples(
            len(self._rows), self.replicates, seed=self._bootstrap_seed, groups=self._rows.groups
        )

    def _measure_rules(
        self, resamples: Resamples | None, title: str
    ) -> tuple[dict[str, Result], _Measurements]:
        """Every rule's figures, and the measurements of the distinct rules that have a curve.

        Rules are scored one at a time, so that only one rule's scores are in memory.
        """
        figures: dict[str, Result] = {}
        measurements: dict[str, Measurement] = {}
        distinct: list[Rule] = []
        for number, rule in enumerate(self.rules, start=1):
            logger.info("%s: %s, rule %d of %d", title, rule.name, number, len(self.rules))
            if not rule.has_threshold:
                figures[rule.name] = self.measurer.without_curve(rule)
                continue
            twin = next((other for other in distinct if are_same(rule, other)), None)
            if twin is not None:
                figures[rule.name] = {"same_as": twin.name}
                continue
            distinct.append(rule)
            measurements[rule.name] = self.measurer.with_curve(rule, resamples)
            figures[rule.name] = measurements[rule.name].figures
        return figures, measurements

    def _normal_area_replicates(self, measurements: _Measurements) -> dict[str, Floats]:
        """Each rule's area in paired draws from the bootstrap's normal limit."""
        if not measurements:
            return {}
        noise = self._normal_noise([measured.area_spread for measured in measurements.values()])
        return {
            name: measurements[name].figures["nauc"] + of_rule
            for name, of_rule in zip(measurements, noise, strict=True)
        }

    def _rank_by_area(self, figures: dict[str, Result], replicates: dict[str, Floats]) -> Ranking:
        """Rank the rules that have `replicates`, and add each area's interval to their figures."""
        areas = {name: figures[name]["nauc"] for name in replicates}
        for name in replicates:
            figures[name]["nauc_interval"] = np.minimum(interval(replicates[name]), 1)
        errors = self._count_errors()
        criterion = by_area(
            best_area=max(areas.values(), default=1),
            margin=self.margin,
            errors=errors,
            unit=self.measurer.unit,
        )
        if errors == 0:
            return _unranked("The areas are undefined: the classifier makes no error.", criterion)
        if not areas:
            verdict = "The areas are undefined: no rule with a curve was compared."
            return _unranked(verdict, criterion)
        return best_rule(areas, replicates, criterion)

    def _rank_by_size(self, figures: dict[str, Result], position: int, sizes: Sizes) -> Ranking:
        """Rank the rules at the target in this position, and add the outcome to their figures."""
        criterion = self.size_criterion(self.measurer.targets[position], sizes.values())
        if not sizes:
            return _unranked(f"No rule has a {criterion.noun} on these rows.", criterion)
        values, table = self.size_replicates(list(sizes.values()))
        replicates = dict(zip(sizes, table, strict=True))
        ranking = best_rule(dict(zip(sizes, values, strict=True)), replicates, criterion)

        at_target = {name: figures[name]["calibrated"][position] for name in sizes}
        for name, size in sizes.items():
            ends = np.exp(interval(-replicates[name]))
            at_target[name].update(
                size_at_coverage=size.size,
                size_at_coverage_interval=np.clip(ends, size.least, len(self._rows.classes)),
                **ranking.standings[name],
            )
        leader = ranking.best["rule"]
        empty = at_target[leader]["empty"]
        if empty >= _MANY_EMPTY:
            ranking.best["verdict"] += (
                f" {empty:.1%} of the sets of {leader} are empty, which --keep-top forbids."
            )
        return ranking

    def _description(self, resamples: Resamples | None) -> Result:
        """The entries that say what was compared, and how."""
        rows = self._rows
        description: Result = {"rows": len(rows)}
        if rows.groups is not None:
            description["groups"] = count_groups(len(rows), rows.groups)
        return description | {
            "classes": list(rows.classes),
            "accuracy": float(rows.correct.mean()),
            "method": "normal limit of the bootstrap" if resamples is None else "bootstrap",
        }

    def _count_errors(self) -> int:
        """The misclassified rows, or the groups that have any."""
        wrong = ~self._rows.correct
        if self._rows.groups is None:
            return int(wrong.sum())
        return len(np.unique(self._rows.groups[wrong]))

    def _normal_noise(self, influences: list[Floats]) -> Floats:
        return normal_noise(
            influences, self.replicates, seed=self._bootstrap_seed, groups=self._rows.groups
        )

    @property
    def _rows(self) -> LabelledRows:
        return self.measurer.rows

    @property
    def _bootstrap_seed(self) -> int:
        return derive_seed(self.measurer.seed, "bootstrap")


def _sizes_at(position: int, measurements: _Measurements) -> Sizes:
    """The size of each rule that has one at the target in this position."""
    sizes = {name: measured.sizes[position] for name, measured in measurements.items()}
    return {name: size for name, size in sizes.items() if size is not None}


def _unranked(verdict: str, criterion: Criterion) -> Ranking:
    return Ranking(best=no_leader(verdict, rule=None, **criterion.keys), standings={})


def _with_figures_of_twins(figures: dict[str, Result]) -> dict[str, Result]:
    """A rule that is the `same_as` another was not measured, and gets that one's figures."""
    completed = dict(figures)
    for name, entry in figures.items():
        if "same_as" in entry:
            completed[name] = figures[entry["same_as"]] | entry
    return completed
