"""A fitted rule of any kind, as users hold it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.fitting.refit import refit
from setrules.fitting.rule_file import Contents, read_rule, write_rule
from setrules.fitting.selector import ACTIONS, Record, Selector
from setrules.inputs.arguments import (
    check_flags,
    checked_seed,
    later_label_columns,
    refuse_other_row_order,
)
from setrules.inputs.keys import Keys, named_keys
from setrules.inputs.new_rows import ranked_names
from setrules.inputs.reader import Needs, RowReader
from setrules.rules.rows import Classes, Rows


@dataclass(frozen=True, eq=False, repr=False)
class FittedRule:
    """A rule for new rows, from `fit_rule`, `fit_limits`, `fit_triage` or `load_rule`.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]]
    >>> setrules.fit_rule(p, [0, 0, 1, 0], mean_size=1.5).save("rule.json")
    >>> rule = setrules.load_rule("rule.json")
    >>> rule.name, rule.threshold, rule.expected["coverage"]
    ('ha', 0.2, 1.0)
    """

    _reader: RowReader
    _selector: Selector
    _record: Record
    file_options: Mapping[str, Any] = field(default_factory=dict)  # how a command read its file

    def __repr__(self) -> str:
        return f"FittedRule(classes={self.classes!r}, goal={self.goal!r})"

    @property
    def name(self) -> str:
        """The rule's name, or "limits" or "triage" for a rule from `fit_limits` or `fit_triage`."""
        return self._selector.name

    @property
    def classes(self) -> Classes:
        """The class of each column."""
        return self._reader.classes

    @property
    def empty_classes(self) -> int:
        """How many of the last classes need no column in new rows, since their probability is 0."""
        return self._reader.empty_classes

    @property
    def goal(self) -> Mapping[str, Any]:
        """What was asked for."""
        return self._record.goal

    @property
    def guarantee(self) -> str:
        """What is guaranteed, and what is assumed."""
        return self._record.guarantee

    @property
    def expected(self) -> Mapping[str, Any]:
        """The figures to expect, as measured on so many `rows`.

        They are `coverage` and `mean_size` with their 95% intervals, the shares of `empty` and
        `single` sets, `single_error`, `u65`, `u80` and `worst_class_coverage`. Costs add the `cost`
        of a row. Triage adds `actions` and, if there were rows of no class, `unknown`.
        """
        return self._record.expected

    @property
    def threshold(self) -> Any:
        """The cut on the rule's scores: a number, an array with one per class, or None.

        No score at or below it is selected. For a rule that was fitted with `by`, it is a dict with
        one of these for each subgroup.
        """
        return self._selector.threshold

    @property
    def parameters(self) -> dict[str, Any]:
        """The rule's parameters, such as the lambda that was tuned for `pe`, or triage's levels."""
        return self._selector.parameters

    @property
    def recalibration(self) -> str | None:
        """The map in use, which may be "none", or None if no recalibration was asked for."""
        return self._reader.map.name if self._reader.map else None

    @property
    def softmax(self) -> bool:
        """Whether the rule takes logits."""
        return self._reader.softmax

    @property
    def rescale(self) -> bool:
        """Whether the rule divides each row by its sum."""
        return self._reader.rescale

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """For a rule that takes features, their names, if they were given as a data frame."""
        return self._reader.feature_names

    @property
    def is_random(self) -> bool:
        """Whether a row's set rests on a random draw, which follows from the row and its id."""
        return self._selector.needs.draws

    @property
    def actions(self) -> tuple[str, ...]:
        """The values that `predict_action` can give. Only triage has any."""
        return ACTIONS if self._selector.has_actions else ()

    @property
    def steps(self) -> list[str]:
        """For triage, the rule as sentences to follow."""
        steps = self._selector.steps
        if steps and self.recalibration not in (None, "none"):
            return [f"Recalibrate the probabilities with the map {self.recalibration}.", *steps]
        return steps

    def with_file_options(self, **options: Any) -> "FittedRule":
        """The same rule, which remembers these `file_options`."""
        return replace(self, file_options=options)

    def predict_proba(self, probabilities: ArrayLike, *, features: Any = None) -> Floats:
        """The probabilities (n, c) as the rule sees them, after any softmax, map and class mix.

        They decide which class is likeliest. One row gives shape (c,). With `features`, a rule such
        as `local` also blends in what they say.
        """
        takes_features = features is not None and self._selector.needs.features_for
        needs = Needs(features_for=self.name if takes_features else None)
        reader = replace(self._reader, uses_ids=False)
        if reader.map is None and reader.class_weights is None and not takes_features:
            reader = replace(reader, single_precision=False, as_float32=False)
        rows, alone = reader.read(probabilities, needs, features=features)
        seen = self._selector.posteriors(rows) if takes_features else rows.probabilities
        return seen[0] if alone else seen

    def predict_set(
        self, probabilities: ArrayLike, ids: Any = None, *, features: Any = None, by: Any = None
    ) -> Bools:
        """The sets for posteriors (n, c), as a mask (n, c) with columns in the order of `classes`.

        A data frame's columns are matched by name. No row's set depends on the other rows.
        `ids` count only if the rule draws at random and was fitted with ids, and `features`
        only if the rule takes them. A rule that was fitted with `by` needs it here.

        One row may be given as c numbers or as a dict by class, with one id and one `by`. Its mask
        has shape (c,).
        """
        rows, alone = self._read(probabilities, ids, features, by)
        sets = self._selector.select(rows)
        return sets[0] if alone else sets

    def predict_classes(
        self, probabilities: ArrayLike, ids: Any = None, *, features: Any = None, by: Any = None
    ) -> list[Any]:
        """Each row's set as a list of class names, likeliest first. One row gives one list.

        The arguments are those of `predict_set`.
        """
        rows, alone = self._read(probabilities, ids, features, by)
        lists = ranked_names(self.classes, rows.probabilities, self._selector.select(rows))
        return lists[0] if alone else lists

    def predict_action(self, probabilities: ArrayLike) -> Any:
        """For triage: "answer", "shortlist" or "hand_off" for one row, or a list for a table."""
        if not self.actions:
            raise InputError(f"Only a triage rule has actions, and this is the rule {self.name}.")
        rows, alone = self._read(probabilities)
        actions = [ACTIONS[action] for action in self._selector.actions(rows).tolist()]
        return actions[0] if alone else actions

    def check(
        self,
        probabilities: ArrayLike,
        labels: ArrayLike | None = None,
        ids: Any = None,
        *,
        features: Any = None,
        groups: Keys = None,
        by: Keys = None,
        unknown_label: str | int | None = None,
        history: Mapping[str, Any] | None = None,
        alpha: float = 0.05,
        curves: bool = False,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Test on later rows whether each promise still holds, and whether the inputs drifted.

        The result is what `setrules check --json` prints. Its `broken` is None without labels, or
        if the rule promises nothing. `drift` needs no labels.

        Parameters
        ----------
        probabilities, ids, features, by
            As for `predict_set`, of a random sample of rows that were not used for fitting.
            A rule that was fitted without `by` takes it too, and counts each subgroup's errors.
        labels, groups, seed
            As for `fit_rule`. A rule that was fitted with groups needs them here.
        unknown_label : str or int, optional
            The label of rows of no class; by default the rule's own. Only triage counts them.
        history : dict, optional
            For checks that are repeated: {} at first, and then the last result's `history`, which
            is plain JSON. `promises` and `broken` are then those of all checks together.
        alpha : float
            The most chance of a false alarm: over all promises together, and again for drift.
            With a history, it is the chance of ever raising one.
        curves : bool
            Add the `curves` on which the rule is a point.
        """
        from setrules.fitting.monitoring.check import Batch, Check  # serving needs no SciPy

        has_subgroup_cuts = self._selector.needs.subgroups is not None
        rows, alone = self._read(probabilities, ids, features, by if has_subgroup_cuts else None)
        if alone:
            raise InputError("A check needs a table of rows, not one row.")
        refuse_other_row_order(probabilities, labels, groups, by)
        if groups is None and "groups" in self.goal:
            raise InputError(
                "This rule was fitted on groups, and rows of one group would raise false alarms. "
                "Name the column with --group (in Python, pass groups=)."
            )
        if unknown_label is None:
            unknown_label = self.goal.get("unknown_label")
        columns = None
        if labels is not None:
            columns = later_label_columns(labels, self.classes, unknown_label, len(rows))
        check = Check(
            selector=self._selector,
            record=self._record,
            classes=self.classes,
            alpha=alpha,
            with_curves=curves,
            seed=checked_seed(seed),
        )
        batch = Batch.checked(rows, labels=columns, ids=ids, groups=groups, by=by)
        return check.once(batch) if history is None else check.after(history, batch)

    def refit(
        self,
        probabilities: ArrayLike,
        labels: ArrayLike,
        ids: Any = None,
        *,
        features: Any = None,
        groups: Keys = None,
        by: Keys = None,
    ) -> "FittedRule":
        """A new rule whose cut is set on these rows, for when the world has changed.

        It keeps the goal, the way of reading rows, the map and what the rule has learned. So all
        the rows set the cut, and the guarantee is exact if they are new to the rule. The arguments
        are those of `check`.
        """
        for key, given, option in (("groups", groups, "--group"), ("by", by, "--by")):
            if given is None and key in self.goal:
                raise InputError(
                    f"This rule was fitted with `{key}`, and its guarantee needs them again. Name "
                    f"the column with {option} (in Python, pass {key}=)."
                )
        rows = self._reader.calibration_rows(
            probabilities,
            labels,
            self._selector.needs,
            features,
            ids=ids,
            groups=groups,
            by=by,
            unknown_label=self.goal.get("unknown_label"),
        )
        key_names = named_keys(groups=groups, by=by)
        parts = refit(self._reader, self._selector, self._record, rows, key_names)
        return FittedRule(*parts, self.file_options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rule as JSON, whole or not at all."""
        contents = Contents(self._reader, self._selector, self._record, self.file_options)
        write_rule(Path(path), contents)

    def _read(
        self, table: Any, ids: Any = None, features: Any = None, by: Any = None
    ) -> tuple[Rows, bool]:
        return self._reader.read(table, self._selector.needs, ids=ids, features=features, by=by)


def load_rule(path: str | PathLike[str], *, allow_import: bool = False) -> FittedRule:
    """Read a rule that `FittedRule.save` or `setrules fit` wrote. See `FittedRule` for an example.

    A file names a rule of your own by its dotted path. Importing that runs code, so it happens
    only with `allow_import`.
    """
    check_flags(allow_import=allow_import)
    return FittedRule(*read_rule(Path(path), allow_import))
