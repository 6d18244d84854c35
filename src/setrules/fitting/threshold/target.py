"""Where a user wants a rule's threshold, and the cut that keeps a promised coverage."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.wording import stated_percent
from setrules.curves.metrics import Sets
from setrules.fitting.strata import Strata
from setrules.fitting.threshold import certificate
from setrules.fitting.threshold.cuts import Cut, SubgroupCuts
from setrules.fitting.threshold.scoring import Scoring
from setrules.inputs.arguments import check_flags, is_number
from setrules.rules.aim import Aim
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule

_CHOICES = ("threshold", "mean_size", "costs", "coverage", "best_tradeoff")
_LARGEST_ROUNDING = 1.1  # the factor by which a cut without draws may enlarge the sets


@dataclass(frozen=True)
class Target:
    """One way to choose the threshold. The fields are arguments of `fit_rule`."""

    threshold: float | None = None
    mean_size: float | None = None
    costs: Sequence[float] | None = None
    coverage: float | None = None
    confidence: float | None = None
    per_class: bool = False
    best_tradeoff: bool = False

    def __post_init__(self) -> None:
        check_flags(per_class=self.per_class, best_tradeoff=self.best_tradeoff)
        if self.costs is not None and not _are_costs(self.costs):
            raise InputError(
                "Give two or three costs: of an error, of each selected class and, optionally, of "
                f"a correct answer. {reprlib.repr(self.costs)} is not that. All classes share them."
            )

    @property
    def given(self) -> dict[str, Any]:
        """The fields that were set, as plain Python values."""
        given = {}
        for name, field in vars(self).items():
            value = np.asarray(field).tolist()
            if value is not None and value is not False:
                given[name] = value
        return given

    @property
    def choices(self) -> list[str]:
        given = self.given
        return [name for name in _CHOICES if name in given]

    @property
    def aim(self) -> Aim:
        return Aim(self.coverage, self.mean_size, self.costs is not None)

    @property
    def rows_needed(self) -> int:
        """The fewest calibration rows, in all or of each class."""
        if self.coverage is None:
            return 1
        return certificate.rows_needed(self.coverage, self.confidence)

    def check(self, rule: Rule) -> None:
        chosen = self.choices
        if not rule.has_threshold and self.given:
            raise InputError(
                f"The rule {rule.name} gives each row the set of best expected utility, so it "
                f"takes no {next(iter(self.given)).replace('_', ' ')}. Leave that out."
            )
        if rule.has_threshold and len(chosen) != 1:
            raise InputError(
                f"Give exactly one of {', '.join(_CHOICES)}, not {' and '.join(chosen) or 'none'}."
            )
        if self.coverage is None and (self.confidence is not None or self.per_class):
            raise InputError("A confidence or a guarantee per class needs a coverage.")
        for name in ("threshold", "mean_size", "coverage", "confidence"):
            value = getattr(self, name)
            if value is not None and (not is_number(value) or np.isnan(float(value))):
                raise InputError(f"The {name.replace('_', ' ')} must be a number, not {value!r}.")
        if self.coverage is not None:
            certificate.check_levels(self.coverage, self.confidence)

    def guaranteed_cut(
        self, true_scores: Floats, strata: Strata, draws: Floats | None, **options: Any
    ) -> Cut | SubgroupCuts:
        """The cut for a coverage, from the true classes' scores. With `draws` it is exact.

        `options` are the other fields of `TrueScores`.
        """
        assert self.coverage is not None
        true = certificate.TrueScores(true_scores, draws, strata.rows.groups, **options)
        return certificate.stratified_cut(true, strata, self.coverage, self.confidence)

    def chosen_cut(
        self, scoring: Scoring, break_ties: bool | None
    ) -> tuple[Cut | SubgroupCuts, Sets]:
        """The cut for a coverage, and the calibration rows' sets.

        By default the cut is rounded up to a whole rank, which needs no draw, unless that makes the
        sets over a tenth larger than the exact cut's. Its sets hold the exact cut's, so any choice
        between the two keeps the guarantee.
        """
        cut = self._cut_of(scoring, draws=scoring.draws if break_ties else None)
        sets = scoring.sets(cut)
        if break_ties is not None:
            return cut, sets
        # The exact cut pays if it selects fewer classes than this in all.
        worthwhile_total = sets.sizes.sum() / _LARGEST_ROUNDING
        # Draws are slow to make for a large table, and a bound mostly settles it without them.
        if self._least_exact_total(scoring) >= worthwhile_total:
            return cut, sets
        exact_cut = self._cut_of(scoring, draws=scoring.draws)
        exact_sets = scoring.sets(exact_cut)
        if exact_sets.sizes.sum() >= worthwhile_total:
            return cut, sets
        return exact_cut, exact_sets

    def _cut_of(self, scoring: Scoring, draws: Floats | None) -> Cut | SubgroupCuts:
        """The cut for the coverage on these scores. With `draws` it is exact."""
        assert self.coverage is not None
        if scoring.class_weights is not None:
            return certificate.weighted_cut(
                certificate.TrueScores(scoring.true_scores, draws),
                labels=scoring.rows.labels,
                weights=np.array(scoring.class_weights),
                coverage=self.coverage,
            )
        return self.guaranteed_cut(
            scoring.true_scores,
            scoring.strata,
            draws,
            seed=scoring.rule.draws.seed,
            extra_rank=scoring.extra_rank,
        )

    def _least_exact_total(self, scoring: Scoring) -> int:
        """How many classes the exact cut selects in all the rows, whatever their draws."""
        any_draws = np.ones(len(scoring.rows))  # its thresholds do not depend on them
        exact_cut = self._cut_of(scoring, draws=any_draws).for_rows(scoring.rows.by)
        return int(np.count_nonzero(scoring.kept(exact_cut.strictest)))

    def guarantee(self, rule: Rule, rows: LabelledRows) -> str:
        """What is guaranteed and what is assumed, in plain words."""
        if self.coverage is not None:
            return self._coverage_guarantee(self.coverage, rows)
        if self.costs is not None and rule.minimises:
            return (
                "Coverage is not guaranteed. If the probabilities are the true posteriors, no "
                "threshold has a lower expected cost."
            )
        return "Neither coverage nor size is guaranteed: the figures are estimates."

    def _coverage_guarantee(self, coverage: float, rows: LabelledRows) -> str:
        """Three sentences: the promise, what it assumes, and what it leaves open."""
        divided_by = {"class": self.per_class, "subgroup": rows.by is not None}
        stratum = " and ".join(word for word, is_used in divided_by.items() if is_used)
        has_groups = rows.groups is not None
        sentences = [
            self._promise(coverage, stratum, has_groups),
            self._assumption(stratum, has_groups),
            self._scope(stratum, has_groups),
        ]
        return " ".join(sentences)

    def _promise(self, coverage: float, stratum: str, has_groups: bool) -> str:
        new_rows = "a new group's rows" if has_groups else "new rows"
        if stratum:
            new_rows += f" of any one {stratum}"
        basis = "On average over calibration samples"
        if self.confidence is not None:
            basis = f"With {stated_percent(self.confidence)} confidence"
            if stratum:
                basis += f" (for each {stratum}, not for all at once)"
        return (
            f"{basis}, at least {stated_percent(coverage)} of {new_rows} get a set that holds the "
            "true class."
        )

    def _assumption(self, stratum: str, has_groups: bool) -> str:
        samples = "their groups and new groups" if has_groups else "they and new rows"
        if stratum:
            samples = f"within each {stratum} {samples}"
        sampling = "drawn independently from one population"
        if self.confidence is None:
            sampling = f"exchangeable (for example, {sampling})"
        return (
            "This assumes that the classifier never saw the calibration rows, and that "
            f"{samples} are {sampling}."
        )

    def _scope(self, stratum: str, has_groups: bool) -> str:
        scope = "Nothing is promised for a single class or row."
        if stratum:
            whose = "classes'" if self.per_class else "subgroups'"
            scope = f"The {whose} shares may change, but nothing is promised for a single row."
        if has_groups:
            scope += " The share is a mean over groups, and one group may fall short."
        return scope


def _are_costs(costs: Any) -> bool:
    if not isinstance(costs, Sequence | np.ndarray) and not hasattr(costs, "iloc"):
        return False
    return len(costs) in (2, 3) and all(map(is_number, costs))
